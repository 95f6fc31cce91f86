package kerneltest

import (
	"context"
	"errors"
	"fmt"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/gram"
	"github.com/kernfit/kernfit/internal/simd"
)

// The errors allowed to the engine, as shares of the largest value. It finds
// distances through dot products, so their roots keep only half of the digits.
const (
	doubleTolerance = 1e-7
	singleTolerance = 1e-4
)

// engine compares what models compute with what Eval says.
func (t *trial) engine() error {
	m, err := gram.New(context.Background(), t.kernel, t.rows, gram.Options{})
	if err != nil {
		return fmt.Errorf("engine: %w", err)
	}
	if err := agrees(t, m.Double(), doubleTolerance); err != nil || m.Single() == nil {
		return err
	}
	return agrees(t, m.Single(), singleTolerance)
}

func agrees[T simd.Float](t *trial, operator *gram.Operator[T], tolerance float64) error {
	ctx, n := context.Background(), t.rows.Len()
	all, stride := data.Positions[int32](0, n), simd.RoundUp(n, simd.Lanes[float32]())
	tile, products := make([]T, n*stride), make([]float64, n*n)
	err := operator.Tile(ctx, tile, stride, all, all)
	for j := range n {
		err = errors.Join(err, operator.AddProduct(ctx, products[j*n:][:n], all, all[j:j+1], []float64{1}))
	}
	if err != nil {
		return fmt.Errorf("engine: %w", err)
	}
	return errors.Join(
		t.compare(fmt.Sprintf("engine: the %T tile", T(0)), tolerance, func(i, j int) float64 { return float64(tile[j*stride+i]) }),
		t.compare(fmt.Sprintf("engine: the %T product", T(0)), tolerance, func(i, j int) float64 { return products[j*n+i] }))
}
