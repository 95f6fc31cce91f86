package pipeline

import (
	"context"
	"reflect"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/prep"
)

// Sweep implements [model.Sweeper]. Preparation is fitted to the training rows
// of each split, once for all candidates that have the same steps. Where it
// would change nothing, the splits stay together and can share kernel values.
func (Pipeline) Sweep(ctx context.Context, s model.Sweep) error {
	if err := s.Data.Check(); err != nil {
		return err
	}
	groups, ok := groupByPlan(s)
	if !ok {
		return s.RunSeparately(ctx)
	}
	for _, g := range groups {
		if err := g.sweep(ctx, s); err != nil {
			return err
		}
	}
	return nil
}

// Akin implements [model.Relative].
func (p Pipeline) Akin(other model.Estimator) bool {
	q, ok := other.(Pipeline)
	return ok && reflect.DeepEqual(p.Steps, q.Steps) && model.Akin(p.Estimator, q.Estimator)
}

// A group holds the candidates of a sweep that prepare their rows alike.
type group struct {
	plan       plan
	positions  []int
	estimators []model.Estimator
}

// groupByPlan fails if a candidate is no whole pipeline, such as a type that embeds one.
func groupByPlan(s model.Sweep) (groups []group, ok bool) {
	for position, candidate := range s.Candidates {
		p, ok := candidate.(Pipeline)
		if !ok || p.Check() != nil {
			return nil, false
		}
		p = p.calibratedLast()
		plan := p.plan(s.Data)
		k := slices.IndexFunc(groups, func(g group) bool { return reflect.DeepEqual(g.plan, plan) })
		if k < 0 {
			k, groups = len(groups), append(groups, group{plan: plan})
		}
		groups[k].positions = append(groups[k].positions, position)
		groups[k].estimators = append(groups[k].estimators, p.Estimator)
	}
	return groups, true
}

func (g group) sweep(ctx context.Context, s model.Sweep) error {
	if shared := g.plan.forAllSplits(ctx, s.Data); shared != nil {
		inner := s.Part(g.positions, data.Positions[int](0, len(s.Splits)))
		inner.Data, inner.Candidates = shared, g.estimators
		return inner.Run(ctx)
	}
	for k := range s.Splits {
		if slices.ContainsFunc(g.positions, func(candidate int) bool { return s.Wants(candidate, k) }) {
			if err := g.sweepSplit(ctx, s.Part(g.positions, []int{k})); err != nil {
				return err
			}
		}
	}
	return nil
}

// sweepSplit runs a sweep of the group's candidates over a single split.
func (g group) sweepSplit(ctx context.Context, s model.Sweep) error {
	split, report := s.Splits[0], s.Report
	if rows := g.plan.learnable(ctx, s.Data, split.Train); rows != nil {
		split.Train = rows
	}
	rows := slices.Concat(split.Train, split.Test)
	train, test := data.Positions[int](0, len(split.Train)), data.Positions[int](len(split.Train), len(rows))
	transforms, prepared, err := g.plan.fit(ctx, s.Data.Subset(rows), train)
	if err != nil {
		for candidate := 0; candidate < len(s.Candidates) && ctx.Err() == nil; candidate++ {
			report(model.Trial{Candidate: candidate, Err: err})
		}
		return ctx.Err()
	}
	s.Data, s.Candidates, s.Splits = prepared, g.estimators, []model.Split{{Train: train, Test: test}}
	s.Report = func(t model.Trial) {
		restoreDensity(t.Prediction, transforms)
		report(t)
	}
	return s.Run(ctx)
}

// forAllSplits returns d prepared, if that takes nothing from the values of its rows, and otherwise nil.
func (p plan) forAllSplits(ctx context.Context, d *data.Set) *data.Set {
	learns := func(step prep.Step) bool { _, raw := step.(prep.Raw); return !raw }
	if len(d.Text) > 0 || slices.ContainsFunc(p.steps, learns) || d.CheckFinite() != nil {
		return nil
	}
	_, prepared, _ := p.fit(ctx, d, nil) // a failure comes again in each split, and is reported there
	return prepared
}
