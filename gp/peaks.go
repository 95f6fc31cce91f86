package gp

import (
	"context"
	"math"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/kernel"
)

// imbalance returns the most by which the mean square of one column exceeds the
// variance of another, in any part of k that is a dot product of columns in their own units.
func imbalance(k kernel.Kernel, d *data.Set) (ratio float64) {
	switch k := k.(type) {
	case kernel.Linear, kernel.Bilinear, kernel.Poly:
		mean, spread := d.X.Spreads(d.Weights)
		widest, narrowest := 0.0, math.Inf(1)
		for j, s := range spread {
			if widest = max(widest, math.Hypot(s, mean[j])); s > 0 {
				narrowest = min(narrowest, s)
			}
		}
		return (widest / narrowest) * (widest / narrowest)
	case kernel.On:
		if picked, err := k.Embed(d); err == nil {
			return imbalance(k.Inner(), picked)
		}
	case kernel.Composite:
		for _, part := range k.Parts() {
			ratio = max(ratio, imbalance(part, d))
		}
	}
	return ratio
}

// raises returns the multiples of its data-driven start from which the factor of a dot product
// must also be climbed. That start suits the widest column. The likelihood has another peak
// wherever the factor is large enough for a much narrower column to count, with a valley before it.
func raises(imbalance float64) (multiples []float64) {
	// Beyond most, the narrow column is lost in the rounding of the wide one.
	const step, most = 100, 1e16
	for multiple := float64(step); multiple <= min(imbalance, most); multiple *= step {
		multiples = append(multiples, multiple)
	}
	return multiples
}

// raisedStarts returns a start for each factor at each of its [raises], and widens its guide to reach them.
func (s *search) raisedStarts(ctx context.Context) (points []point) {
	ratio := imbalance(s.prior.kernel, s.rows)
	for i := range s.axes {
		a := &s.axes[i]
		if a.Name != "factor" {
			continue
		}
		for _, multiple := range raises(ratio) {
			if a.Value*multiple > a.High {
				if !s.rows.Prepared {
					job.Notice(ctx, "the columns differ so much in size that the kernel's dot product may miss the small ones; put standardize before the model")
				}
				break
			}
			x := s.origin()
			x[i], a.slack = a.coordinate(a.level(a.Value*multiple)), math.Log(multiple)
			points = append(points, point{x: x})
		}
	}
	return points
}
