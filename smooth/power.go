package smooth

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/folds"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/kernel"
)

// learnPower returns the [Bayes.Power] with the least log loss on held-out rows, for a b whose Base is complete.
func (b Bayes) learnPower(ctx context.Context, d *data.Set) (float64, error) {
	const enoughRows, mostHalvings = 1000, 10
	ctx = job.Quiet(ctx)
	splits, err := folds.Plan{}.Split(ctx, d, b.Task())
	if err != nil {
		return 1, ctx.Err()
	}
	powers := make([]float64, 2*mostHalvings+1)
	for k := range powers {
		powers[k] = math.Exp2(-float64(k) / 2)
	}
	losses, left := make([]float64, len(powers)), enoughRows
	b.Power = 1
	for _, split := range splits {
		if left == 0 {
			break
		}
		m, err := b.Fit(ctx, d.Subset(split.Train))
		if err != nil {
			continue // as where a fold has one class
		}
		count := min(left, len(split.Test))
		rows := make([]int, count)
		for k := range rows {
			rows[k] = split.Test[k*len(split.Test)/count]
		}
		if err := m.addLosses(ctx, losses, powers, d.Subset(rows)); err != nil {
			return 0, err
		}
		left -= count
	}
	return kernel.Tidy(powers[floats.MinIdx(losses)]), ctx.Err()
}

// addLosses adds the log loss of the rows of d at each of some powers.
func (m *Classifier) addLosses(ctx context.Context, losses, powers []float64, d *data.Set) error {
	logs, err := m.logProbabilities(ctx, d)
	if err != nil {
		return err
	}
	k := len(m.Classes)
	raised := make([]float64, k)
	for i := range d.Len() {
		class := slices.Index(m.Classes, d.Target.Label(i))
		for at := 0; class >= 0 && at < len(powers); at++ {
			floats.ScaleTo(raised, powers[at], logs[i*k:][:k])
			losses[at] += d.Weight(i) * (floats.LogSumExp(raised) - raised[class])
		}
	}
	return nil
}
