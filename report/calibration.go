package report

import (
	"context"
	"math"

	"github.com/kernfit/kernfit/internal/chart"
)

// addCalibration sets the probability of the later of two classes, or else of the predicted one, against how often it comes true.
func (s *study) addCalibration(context.Context) error {
	p, n := s.prediction, len(s.prediction.Classes)
	if s.Scores == nil || p.Probabilities == nil {
		return nil
	}
	subject, claimed := "the predicted class", func(i int) int { return p.Class[i] }
	if n == 2 {
		subject, claimed = p.Classes[1], func(int) int { return 1 }
	}
	bins := make([]bin, 10)
	for _, i := range s.counted {
		said, w := p.Probabilities[i*n+claimed(i)], s.rows.Weight(i)
		bins[min(len(bins)-1, int(said*float64(len(bins))))].add(bin{1, w, w * w, w * said, w * float64(indicator(s.class[i] == claimed(i)))})
	}
	bins = mergeSparse(bins)
	xs, ys := each(bins, func(b bin) float64 { return b.said / b.weight }), each(bins, func(b bin) float64 { return b.right / b.weight })
	c := &chart.Chart{X: chart.Shares("probability given to " + subject), Y: chart.Shares("share of rows where it is true")}
	c.Line([]float64{0, 1}, []float64{0, 1}, named(guideStyle, "ideal"))
	c.Boxes(chart.Style{Name: "95% interval", Colour: chart.Faded(chart.Blue, 0.25)}, each(upTo(len(bins)), func(k int) chart.Box {
		low, high := wilson(ys[k], bins[k].weight*bins[k].weight/bins[k].squares)
		return chart.Box{Left: xs[k] - 0.008, Right: xs[k] + 0.008, Bottom: low, Top: high}
	})...)
	c.Line(xs, ys, chart.Style{Colour: chart.Blue})
	c.Dots(xs, ys, nil, chart.Style{Name: "observed", Colour: chart.Blue})
	s.add("calibration", "Calibration", c, "Rows are grouped by the probability that the model gives. If it can be taken at its word, the intervals cross the diagonal.")
	return nil
}

// A bin has, for some rows, their number and the sums of weight, its square, and weight times probability and outcome.
type bin struct{ rows, weight, squares, said, right float64 }

func (b *bin) add(other bin) {
	*b = bin{b.rows + other.rows, b.weight + other.weight, b.squares + other.squares, b.said + other.said, b.right + other.right}
}

// mergeSparse joins a bin of too few rows to the next, since its share would be mostly noise.
func mergeSparse(bins []bin) (merged []bin) {
	const leastRows = 12
	for _, b := range bins {
		if last := len(merged) - 1; last >= 0 && merged[last].rows < leastRows && b.rows < 4*leastRows {
			merged[last].add(b)
		} else if b.rows > 0 {
			merged = append(merged, b)
		}
	}
	return merged
}

// wilson returns the 95% score interval of a share among n rows (Wilson, 1927).
func wilson(share, n float64) (low, high float64) {
	const z = 1.96
	centre, half := share+z*z/(2*n), z*math.Sqrt(max(0, share*(1-share))/n+z*z/(4*n*n))
	return (centre - half) / (1 + z*z/n), (centre + half) / (1 + z*z/n)
}
