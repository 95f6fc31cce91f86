package linalg

import (
	"context"

	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/internal/simd"
)

// AddSquares adds x·xᵀ to s for each of count vectors. Fill writes each over zeros, from several goroutines at once.
func (s *Symmetric) AddSquares(ctx context.Context, count int, fill func(k int, x []float64)) error {
	// A large product runs at full speed from 512 vectors at a time. A small one has too few blocks
	// for all threads, so these share out the vectors instead, each with a sum of its own.
	const large, mostParts = 512, 8
	if s.Panels() > blockSide {
		return s.addSquares(ctx, 0, count, large, fill)
	}
	grain := max(large, 4*s.n, (count+mostParts-1)/mostParts)
	parts := make([]*Symmetric, (count+grain-1)/grain)
	err := par.TryRanges(count, grain, func(from, to int) error {
		parts[from/grain] = NewSymmetric(s.n)
		return parts[from/grain].addSquares(ctx, from, to, blockDepth*Lanes, fill)
	})
	for k := 0; err == nil && k < len(parts); k++ {
		s.Add(parts[k], 1)
	}
	return err
}

// AddSparseOuter adds weight·x·xᵀ to s, where x has the given values at ascending places, and 0 elsewhere.
func (s *Symmetric) AddSparseOuter(places []int32, values []float64, weight float64) {
	values = values[:len(places)]
	for k, i := range places {
		lane, factor := s.Panel(int(i) / Lanes)[i%Lanes:], weight*values[k]
		for at, j := range places {
			if int(j)*Lanes >= len(lane) {
				break
			}
			lane[j*Lanes] += factor * values[at]
		}
	}
}

// addSquares takes the vectors from first to end, most at a time.
func (s *Symmetric) addSquares(ctx context.Context, first, end, most int, fill func(k int, x []float64)) error {
	room := NewDense(s.n, min(end-first, most))
	for ; first < end; first += most {
		some := min(most, end-first)
		par.Ranges(simd.RoundUp(some, Lanes), par.Grain(s.n), func(from, to int) {
			x := make([]float64, room.Panels()*Lanes)
			for k := from; k < to; k++ {
				if clear(x); k < some {
					fill(first+k, x[:s.n])
				}
				for p, panel := range room.stored.panels {
					copy(panel[k*Lanes:][:Lanes], x[p*Lanes:])
				}
			}
		})
		columns := room.Slice(0, s.n, 0, some)
		if err := s.AddProduct(ctx, 1, columns, columns.T()); err != nil {
			return err
		}
	}
	return nil
}
