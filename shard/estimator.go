package shard

import (
	"context"

	"github.com/kernfit/kernfit/model"
)

// An Estimator can be fitted without all its rows at hand.
type Estimator interface {
	model.Estimator
	// Divides reports whether TrainShards is the way to fit these settings to s.
	Divides(ctx context.Context, s *Set) bool
	// TrainShards gives the model that Train would, where nothing is left out or s is no larger than its sample.
	TrainShards(ctx context.Context, s *Set) (model.Model, error)
}

// Divides reports whether e is an [Estimator] that divides its fit to s.
func Divides(ctx context.Context, e model.Estimator, s *Set) bool {
	divider, ok := e.(Estimator)
	return ok && divider.Divides(ctx, s)
}

// Advice ends the error of a fit that needs all its rows at once, and has no room for them.
const Advice = "fit a model that takes its rows in parts: ridge, gp, or an SVM other than quantile"

// Train fits e to s: in parts if it divides, and otherwise to all rows at once, if they fit in memory.
func Train(ctx context.Context, e model.Estimator, s *Set) (model.Model, error) {
	if divider, ok := e.(Estimator); ok && divider.Divides(ctx, s) {
		return divider.TrainShards(ctx, s)
	}
	d, err := s.Join(ctx, Advice)
	if err != nil {
		return nil, err
	}
	return e.Train(ctx, d)
}
