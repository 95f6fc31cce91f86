package prep

import (
	"context"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/shard"
)

// A source is the rows that a step learns from: all of them, or a sample with the shards that it stands for.
// A step judges what the columns are by the rows at hand, and takes its numbers from all.
type source struct {
	*data.Set
	shards *shard.Set
}

// A gatherer is a step whose numbers are sums over the rows.
type gatherer interface {
	gather(ctx context.Context, from source) (Transform, error)
}

// FitShards fits a step to rows in shards. Means, ranges, correlations, categories and
// terms are those of all the rows. [Tame], [ICA] and users' own steps learn from sample, a [shard.Set.Sample] of s.
func FitShards(ctx context.Context, step Step, s *shard.Set, sample *data.Set) (Transform, error) {
	if step == nil || s == nil || sample == nil {
		return nil, data.Invalid("fitting to shards needs a step, the shards and a sample of them")
	}
	if g, ok := step.(gatherer); ok && sample.Len() < s.Len() {
		return g.gather(ctx, source{sample, s})
	}
	return step.Fit(ctx, sample)
}

// gatherRows fits a step to rows in memory.
func gatherRows(ctx context.Context, g gatherer, d *data.Set) (Transform, error) {
	d, err := trainingRows(ctx, d)
	if err != nil {
		return nil, err
	}
	return g.gather(ctx, source{Set: d})
}

// after returns the source of the rows d, which t has made of those at hand.
func (s source) after(d *data.Set, t Transform) source {
	if s.shards == nil {
		return source{Set: d}
	}
	return source{d, s.shards.With(t)}
}

// rows returns the number of all rows.
func (s source) rows() int {
	if s.shards == nil {
		return s.Len()
	}
	return s.shards.Len()
}

// statistics describe numeric columns, as a matrix does its own.
type statistics interface {
	Spreads(weights []float64) (mean, spread []float64)
	Extremes() (least, most []float64)
}

// columns refuses cells that are missing or infinite.
func (s source) columns(ctx context.Context) (statistics, error) {
	if err := s.CheckFinite(); err != nil || s.shards == nil {
		return s.X, err
	}
	return s.shards.Columns(ctx)
}
