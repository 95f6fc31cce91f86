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
		return g.inner(s, shared, s.Splits, 0).Run(ctx)
	}
	for k, split := range s.Splits {
		rows := slices.Concat(split.Train, split.Test)
		local := make([]int, len(rows))
		for i := range local {
			local[i] = i
		}
		train, test := slices.Clip(local[:len(split.Train)]), local[len(split.Train):]
		transforms, prepared, err := g.plan.fit(ctx, s.Data.Subset(rows), train)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
			for _, position := range g.positions {
				s.Report(model.Trial{Candidate: position, Split: k, Err: err})
			}
		default:
			restored := s
			restored.Report = func(t model.Trial) {
				restoreDensity(t.Prediction, transforms)
				s.Report(t)
			}
			if err := g.inner(restored, prepared, []model.Split{{Train: train, Test: test}}, k).Run(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// inner returns the sweep of the group's estimators over splits, which stand for those of s from the first on.
func (g group) inner(s model.Sweep, d *data.Set, splits []model.Split, first int) model.Sweep {
	report := s.Report
	s.Data, s.Candidates, s.Splits = d, g.estimators, splits
	s.Report = func(t model.Trial) {
		t.Candidate, t.Split = g.positions[t.Candidate], first+t.Split
		report(t)
	}
	return s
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
