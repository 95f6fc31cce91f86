package model

import (
	"context"
	"slices"
)

type sweepsKey struct{}

// WithSweeps has run called in place of [Sweep.Run], as package task does to divide sweeps. Nil undoes that.
func WithSweeps(ctx context.Context, run func(context.Context, Sweep) error) context.Context {
	return context.WithValue(ctx, sweepsKey{}, run)
}

// delegate returns nil for a sweep that is to run here.
func delegate(ctx context.Context, s Sweep) func(context.Context, Sweep) error {
	run, _ := ctx.Value(sweepsKey{}).(func(context.Context, Sweep) error)
	searches := func(e Estimator) bool { _, ok := e.(Searcher); return ok }
	if len(s.Candidates) == 0 || len(s.Splits) == 0 || slices.ContainsFunc(s.Candidates, searches) {
		return nil
	}
	return run
}

// A Searcher is an estimator whose fit is mostly sweeps. Those divide into far
// more tasks than its own trials would, so a sweep of searchers is not itself divided.
type Searcher interface {
	Estimator
	Searches()
}

// A Relative is a [Sweeper] that starts some fits from the solutions of others.
type Relative interface {
	Sweeper
	// Akin reports whether it does so between itself and another estimator.
	Akin(other Estimator) bool
}

// Akin reports whether two candidates have to be fitted on one machine to give the results of an undivided sweep.
func Akin(a, b Estimator) bool {
	r, ok := a.(Relative)
	return ok && r.Akin(b)
}
