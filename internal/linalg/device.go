package linalg

import (
	"context"
	"math"

	"github.com/kernfit/kernfit/internal/device"
)

// deviceFor returns the context's device, if it has one that repays some multiply-adds and the copying of some numbers.
func deviceFor(ctx context.Context, work float64, numbers int) device.Device {
	if on := device.From(ctx); on != nil && work > 0 && on.Repays(2*work, 8*numbers) {
		return on
	}
	return nil
}

func cube(n int) float64 { return math.Pow(float64(n), 3) }

// export describes a view of the given size to a device.
func (v view) export(rows, columns int) device.Matrix {
	m := device.Matrix{Rows: rows, Columns: columns, Triangle: v.symmetric}
	for p := range tiles(rows) {
		width := tiles(columns)
		if v.symmetric {
			width = p + 1
		}
		m.Panels = append(m.Panels, v.lines(p, 0, width))
	}
	return m
}

// choleskyOn is [Symmetric.Cholesky].
func (s *Symmetric) choleskyOn(ctx context.Context, on device.Device) (*Cholesky, error) {
	if err := on.Factor(ctx, s.stored.export(s.n, s.n)); err != nil {
		return nil, err
	}
	for i, pivot := range s.Diagonal() {
		if !(pivot > 0) || math.IsInf(pivot, 1) {
			return nil, &PivotError{i, pivot}
		}
	}
	return &Cholesky{s.n, s.stored}, nil
}
