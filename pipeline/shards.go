package pipeline

import (
	"context"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/prep"
	"github.com/kernfit/kernfit/shard"
)

// Divides implements [shard.Estimator]. A pipeline does where its estimator does.
func (p Pipeline) Divides(ctx context.Context, s *shard.Set) bool {
	return p.Check() == nil && shard.Divides(ctx, p.Estimator, s)
}

// TrainShards implements [shard.Estimator], with each step fitted by [prep.FitShards].
func (p Pipeline) TrainShards(ctx context.Context, s *shard.Set) (model.Model, error) {
	if err := p.Check(); err != nil {
		return nil, err
	}
	s = new(*s)
	s.NoTarget = !p.Task().Supervised()
	d, err := s.Sample(ctx, 0)
	if err != nil {
		return nil, err
	}
	plan := p.plan(d)
	transforms, _, err := plan.run(ctx, d, func(step prep.Step, sample *data.Set, before []prep.Transform) (prep.Transform, error) {
		return prep.FitShards(ctx, step, after(s, before), sample)
	})
	if err != nil {
		return nil, err
	}
	s = after(s, transforms)
	s.Prepared = s.Prepared || len(plan.steps) > 0
	inner, err := shard.Train(ctx, p.Estimator, s)
	if err != nil {
		return nil, p.explain(err)
	}
	return &Model{Steps: p.Steps, Transforms: transforms, Inner: inner}, nil
}

func after(s *shard.Set, transforms []prep.Transform) *shard.Set {
	for _, t := range transforms {
		s = s.With(t)
	}
	return s
}
