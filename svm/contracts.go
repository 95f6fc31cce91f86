package svm

import (
	"context"

	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/shard"
)

// Every formulation is swept by [sweep], and all but Quantile, whose rows are all support vectors, divide into a [cascade].

// Sweep implements [model.Sweeper].
func (SVC) Sweep(ctx context.Context, s model.Sweep) error { return sweep(ctx, s) }

// Sweep implements [model.Sweeper].
func (NuSVC) Sweep(ctx context.Context, s model.Sweep) error { return sweep(ctx, s) }

// Sweep implements [model.Sweeper].
func (SVR) Sweep(ctx context.Context, s model.Sweep) error { return sweep(ctx, s) }

// Sweep implements [model.Sweeper].
func (NuSVR) Sweep(ctx context.Context, s model.Sweep) error { return sweep(ctx, s) }

// Sweep implements [model.Sweeper].
func (Quantile) Sweep(ctx context.Context, s model.Sweep) error { return sweep(ctx, s) }

// Sweep implements [model.Sweeper].
func (OneClass) Sweep(ctx context.Context, s model.Sweep) error { return sweep(ctx, s) }

// Sweep implements [model.Sweeper].
func (SVDD) Sweep(ctx context.Context, s model.Sweep) error { return sweep(ctx, s) }

// Akin implements [model.Relative].
func (s SVC) Akin(other model.Estimator) bool { return akin(s, other) }

// Akin implements [model.Relative].
func (s NuSVC) Akin(other model.Estimator) bool { return akin(s, other) }

// Akin implements [model.Relative].
func (s SVR) Akin(other model.Estimator) bool { return akin(s, other) }

// Akin implements [model.Relative].
func (s NuSVR) Akin(other model.Estimator) bool { return akin(s, other) }

// Akin implements [model.Relative].
func (s Quantile) Akin(other model.Estimator) bool { return akin(s, other) }

// Akin implements [model.Relative].
func (s OneClass) Akin(other model.Estimator) bool { return akin(s, other) }

// Akin implements [model.Relative].
func (s SVDD) Akin(other model.Estimator) bool { return akin(s, other) }

// Divides implements [shard.Estimator].
func (s SVC) Divides(_ context.Context, rows *shard.Set) bool { return divides(s, rows) }

// Divides implements [shard.Estimator].
func (s NuSVC) Divides(_ context.Context, rows *shard.Set) bool { return divides(s, rows) }

// Divides implements [shard.Estimator].
func (s SVR) Divides(_ context.Context, rows *shard.Set) bool { return divides(s, rows) }

// Divides implements [shard.Estimator].
func (s NuSVR) Divides(_ context.Context, rows *shard.Set) bool { return divides(s, rows) }

// Divides implements [shard.Estimator].
func (s OneClass) Divides(_ context.Context, rows *shard.Set) bool { return divides(s, rows) }

// Divides implements [shard.Estimator].
func (s SVDD) Divides(_ context.Context, rows *shard.Set) bool { return divides(s, rows) }

// TrainShards implements [shard.Estimator].
func (s SVC) TrainShards(ctx context.Context, rows *shard.Set) (model.Model, error) {
	return trainShards(ctx, s, rows)
}

// TrainShards implements [shard.Estimator].
func (s NuSVC) TrainShards(ctx context.Context, rows *shard.Set) (model.Model, error) {
	return trainShards(ctx, s, rows)
}

// TrainShards implements [shard.Estimator].
func (s SVR) TrainShards(ctx context.Context, rows *shard.Set) (model.Model, error) {
	return trainShards(ctx, s, rows)
}

// TrainShards implements [shard.Estimator].
func (s NuSVR) TrainShards(ctx context.Context, rows *shard.Set) (model.Model, error) {
	return trainShards(ctx, s, rows)
}

// TrainShards implements [shard.Estimator].
func (s OneClass) TrainShards(ctx context.Context, rows *shard.Set) (model.Model, error) {
	return trainShards(ctx, s, rows)
}

// TrainShards implements [shard.Estimator].
func (s SVDD) TrainShards(ctx context.Context, rows *shard.Set) (model.Model, error) {
	return trainShards(ctx, s, rows)
}
