package shard

import (
	"context"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/task"
)

func init() { Register[picking]() }

// picking is the pass that returns the rows at some ascending positions.
type picking struct{ Positions []int }

func (p picking) Over(_ context.Context, part *data.Set) (task.Rows, error) {
	first := part.ID(0)
	from, _ := slices.BinarySearch(p.Positions, first)
	to, _ := slices.BinarySearch(p.Positions, first+part.Len())
	rows := make([]int, to-from)
	for k := range rows {
		rows[k] = p.Positions[from+k] - first
	}
	return task.Pack(part.Subset(rows)), nil
}

// Rows returns the rows at some positions, in their own order.
func (s *Set) Rows(ctx context.Context, positions []int) (*data.Set, error) {
	// They are picked before the transforms, so that one pass serves every step of a pipeline.
	var parts []*data.Set
	err := Each(ctx, "drawing rows", s.raw(), picking{slices.Sorted(slices.Values(positions))}, func(r task.Rows) error {
		if r.Set.Len() > 0 {
			parts = append(parts, r.Unpack())
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if len(parts) == 0 {
		return nil, data.Invalid("the data has no rows")
	}
	return s.prepare(job.Quiet(ctx), data.Concat(parts...))
}

// SampleLen returns the number of rows in a [Set.Sample]: all, up to 262,144 rows or 64 MB of them.
func (s *Set) SampleLen() int {
	const mostRows, mostSize, leastRows = 1 << 18, 1 << 23, 1000
	n := s.Len()
	return min(n, mostRows, max(leastRows, int(mostSize*float64(n)/float64(max(1, s.size())))))
}

// Sample returns the random rows from which to tell what a fit leaves out.
func (s *Set) Sample(ctx context.Context, seed uint64) (*data.Set, error) {
	return s.Rows(ctx, data.Draw(s.Len(), s.SampleLen(), seed))
}
