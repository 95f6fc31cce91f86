package tune

import (
	"context"
	"slices"

	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/shard"
)

// Divides implements [shard.Estimator]. A search does where the rows do not fit, and all its candidates divide.
func (s Search) Divides(ctx context.Context, rows *shard.Set) bool {
	return !rows.Fits(ctx) && !slices.ContainsFunc(s.Candidates, func(e model.Estimator) bool { return !shard.Divides(ctx, e, rows) })
}

// TrainShards implements [shard.Estimator]. It searches on a sample, and fits the winner to all rows.
func (s Search) TrainShards(ctx context.Context, rows *shard.Set) (model.Model, error) {
	sample, err := rows.Sample(ctx, s.Seed)
	if err != nil {
		return nil, err
	}
	if sample.Len() < rows.Len() {
		job.Notice(ctx, "the %d rows do not fit in memory, so the search scores its candidates on %d of them, and fits the best to all", rows.Len(), sample.Len())
	}
	if s.Task().Supervised() {
		sample = GroupByID(ctx, sample)
	}
	return model.Trained(s.FitBy(ctx, sample, func(e model.Estimator) (model.Model, error) { return shard.Train(ctx, e, rows) }))
}
