package shard

import (
	"context"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/task"
)

// A Pass computes something of each part of a set. It is a struct as a [task.Work] is.
type Pass[R any] interface {
	Over(ctx context.Context, part *data.Set) (R, error)
}

// Register makes a type of pass known to workers. It is for init functions.
func Register[P Pass[R], R any]() { task.Register[passing[P, R]]() }

// Each runs a pass, and gives its results to use in the order of the rows. The parts
// depend on the set alone, so a sum of their results has the same bits whoever computed them.
func Each[P Pass[R], R any](ctx context.Context, stage string, s *Set, p P, use func(R) error) error {
	w := passing[P, R]{s, s.parts(), p}
	return task.Each(ctx, stage, w, len(w.Parts)-1, func(_ int, result R) error { return use(result) })
}

type passing[P Pass[R], R any] struct {
	Set *Set
	// Parts has the first block of each part, and then the number of blocks.
	Parts []int
	Pass  P
}

func (w passing[P, R]) Do(ctx context.Context, k int) (none R, _ error) {
	d, err := w.Set.read(ctx, w.Parts[k], w.Parts[k+1])
	if err != nil {
		return none, err
	}
	if d, err = w.Set.prepare(ctx, d); err != nil {
		return none, err
	}
	return w.Pass.Over(ctx, d)
}

// parts puts blocks together while they are far from full, since a result may be megabytes however few its rows.
func (s *Set) parts() (starts []int) {
	const share = 8
	rows, size := 0, 0
	for k, b := range s.Blocks {
		if rows, size = rows+b.Len, size+b.Size; k == 0 || rows > BlockRows/share || size > BlockSize/share {
			starts, rows, size = append(starts, k), b.Len, b.Size
		}
	}
	return append(starts, len(s.Blocks))
}
