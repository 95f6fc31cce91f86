package risk

import (
	"context"
	"math"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/folds"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/model"
)

// sampledAmong is the most rows that are sorted to find copies, and the most in a sample.
const sampledAmong = 40000

// sample draws the rows that defaults are chosen on: about most, or more for a narrow linear
// kernel. The best λ is near the ratio of noise to signal whatever the number of rows, as losses are summed.
//
// Copies of a row become one of their total weight, or else each would predict the others.
func (t *training) sample(ctx context.Context, most int) (*training, error) {
	most = min(most, max(linalg.Lanes, int(math.Sqrt(float64(t.budget(ctx))/32))))
	if width := float64(t.X.Width() + linalg.Lanes); t.isLinear() {
		most = max(most, int(min(sampledAmong, math.Pow(float64(most), 3)/(30*width*width))))
	}
	if t.Groups != nil || t.Times != nil {
		return t.on(thinned(t.Set, most)), nil
	}
	d := thinned(t.Set, sampledAmong)
	units, err := folds.Units(job.Quiet(ctx), d, model.Regression, t.seed)
	if err != nil {
		return nil, err
	}
	rows := make([]int, min(most, len(units)))
	weights := make([]float64, len(rows))
	for k := range rows {
		for _, i := range units[k] {
			rows[k], weights[k] = i, weights[k]+d.Weight(i)
		}
	}
	d = d.Subset(rows)
	d.Weights = weights
	return t.on(d), nil
}

// thinned returns at most most rows of d, evenly spread.
func thinned(d *data.Set, most int) *data.Set { return d.Subset(data.Spaced(d.Len(), most)) }

// crossValidate returns the errors on the rows that folds hold out, and those rows' weights.
func (t *training) crossValidate(ctx context.Context, fit func(train *training) (*Regressor, error)) (trial, error) {
	splits, err := folds.Plan{Seed: t.seed}.Split(ctx, t.Set, model.Regression)
	if err != nil {
		return trial{}, err
	}
	var weights []float64
	misses := make([][]float64, len(t.Target.More)+1)
	for _, split := range splits {
		train, test := t.on(t.Subset(split.Train)), t.on(t.Subset(split.Test))
		train.origin, train.used = nil, nil // the test rows have been centred and narrowed too
		m, err := fit(train)
		if err != nil {
			return trial{}, err
		}
		values, err := m.Expansion.Evaluate(ctx, test.Set)
		if err != nil {
			return trial{}, err
		}
		for k, target := range test.Target.All() {
			for i, y := range target.Values {
				misses[k] = append(misses[k], y-values[i*len(misses)+k])
			}
		}
		weights = append(weights, test.weights...)
	}
	return trial{misses: slices.Concat(misses...), weights: weights}, nil
}
