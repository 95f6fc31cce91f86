package gp

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/shard"
)

func init() { shard.Register[summing]() }

// shardInducing is the most inducing rows of a fit that leaves their number out and has more rows than memory holds.
const shardInducing = 1024

// Divides implements [shard.Estimator]. A process does if it is sparse: as written, or because the rows do not fit.
func (r Regression) Divides(ctx context.Context, s *shard.Set) bool {
	return r.Inducing > 0 || !r.Exact && !s.Fits(ctx)
}

// TrainShards implements [shard.Estimator]. The search and the inducing rows need only
// some rows at random, which are those that a fit in memory draws. One pass then sums the bound's terms.
func (r Regression) TrainShards(ctx context.Context, s *shard.Set) (model.Model, error) {
	typical, err := s.Typical(ctx, true)
	if err != nil {
		return nil, err
	}
	t, g, err := r.prepare(typical)
	if err != nil {
		return nil, err
	}
	if err := t.draw(ctx, s); err != nil {
		return nil, err
	}
	inducing, err := t.settle(ctx)
	if err != nil {
		return nil, err
	}
	if t.rows.Len() < t.total {
		g.quietest = 0 // a row outside the sample may have no noise of its own
	}
	c := &collapsed{gaussian: g, features: features{inducing: t.rows.Subset(inducing)}}
	if err := c.reset(ctx, t.prior, 0); err != nil {
		return nil, err
	}
	pass := summing{t.prior.covariance(), c.inducing, g.origin, g.floor(t.prior.noise), countLearned(t.parameters) > 0}
	c.weights = newBelief(len(inducing))
	sums, part := moments{Features: make([]float64, len(inducing))}, linalg.NewSymmetric(len(inducing))
	err = shard.Each(ctx, "training", s, pass, func(p partial) error {
		sums.add(p.Moments)
		floats.Add(c.weights.shift, p.Shift)
		part.SetPacked(p.Precision)
		c.weights.precision.Add(part, 1)
		return nil
	})
	if err != nil {
		return nil, err
	}
	m := r.regressor(t, g)
	if m.Evidence.LogMarginalLikelihood, err = c.conclude(ctx, sums); err != nil {
		return nil, err
	}
	return model.Trained(m, m.finishSparse(ctx, t, c, inducing))
}

// draw makes a sample of s the training's rows.
func (t *training) draw(ctx context.Context, s *shard.Set) (err error) {
	t.total = s.Len()
	count := max(s.SampleLen(), candidateCount(t.total, max(t.inducing, shardInducing)))
	t.order = data.Draw(t.total, count, t.seed)
	if t.rows, err = s.Rows(ctx, t.order); err != nil {
		return err
	}
	sorted := slices.Sorted(slices.Values(t.order))
	for k, position := range t.order {
		t.order[k], _ = slices.BinarySearch(sorted, position)
	}
	return cmp.Or(t.rows.CheckFinite(), t.checkTame())
}

// summing is the pass that gives a part's terms of the [collapsed] bound.
type summing struct {
	Covariance    kernel.Kernel
	Inducing      *data.Set
	Origin, Noise float64
	// Tame refuses wild targets, which the sample may have missed.
	Tame bool
}

// A partial is what some rows add to the moments, and to the weights' shift and precision.
type partial struct {
	Moments          moments
	Shift, Precision []float64
}

func (p summing) Over(ctx context.Context, d *data.Set) (partial, error) {
	err := d.CheckFinite()
	if err == nil && p.Tame {
		err = d.CheckTame(allWritten)
	}
	if err != nil {
		return partial{}, err
	}
	c := &collapsed{gaussian: gaussian{origin: p.Origin}, features: features{inducing: p.Inducing}, rows: d, tally: countedTally(d)}
	if err := c.reset(ctx, prior{kernel: p.Covariance, noise: p.Noise}, 0); err != nil {
		return partial{}, err
	}
	m := p.Inducing.Len()
	c.weights = &belief{precision: linalg.NewSymmetric(m), shift: make([]float64, m)}
	sums, err := c.sum(ctx)
	return partial{sums, c.weights.shift, c.weights.precision.Packed()}, err
}
