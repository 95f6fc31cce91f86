package kerneltest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/kernfit/kernfit/gram"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/kernel"
)

// Central differences move a parameter by this share, and are then right to about gradientTolerance.
const (
	differenceStep    = 1e-4
	gradientTolerance = 1e-4
)

// gradient compares the engine's Σ wᵢⱼ·∂kᵢⱼ/∂θ, for random weights, with
// differences of the matrices: square, against other rows, and on the diagonal.
func (t *trial) gradient() error {
	ctx, n, random := context.Background(), t.rows.Len(), rand.New(rand.NewPCG(3, 4))
	square, cross, diagonal := linalg.NewSymmetric(n), linalg.NewDense(n, n), make([]float64, n)
	for i := range n {
		diagonal[i] = random.NormFloat64()
		for j := range n {
			square.Set(i, j, random.NormFloat64())
			cross.Set(i, j, random.NormFloat64())
		}
	}
	ofSquare, errSquare := gram.Contract(ctx, t.kernel, t.rows, square)
	ofCross, errCross := gram.ContractCross(ctx, t.kernel, t.rows, t.rows, cross)
	ofDiagonal, errDiagonal := gram.ContractDiagonal(ctx, t.kernel, t.rows, diagonal)
	if err := errors.Join(errSquare, errCross, errDiagonal); err != nil {
		return fmt.Errorf("gradient: %w", err)
	}
	for p, parameter := range kernel.Parameters(t.kernel) {
		if math.IsInf(parameter.Value, 0) {
			continue
		}
		step := differenceStep * cmp.Or(math.Abs(parameter.Value), 1)
		above, errAbove := t.moved(p, step)
		below, errBelow := t.moved(p, -step)
		if err := errors.Join(errAbove, errBelow); err != nil {
			return fmt.Errorf("gradient: %w", err)
		}
		var want [3]float64
		size := 0.0
		for i := range n {
			for j := range n {
				slope := (above.square.At(i, j) - below.square.At(i, j)) / (2 * step)
				want[0], size = want[0]+square.At(i, j)*slope, max(size, math.Abs(slope))
				want[1] += cross.At(i, j) * (above.cross.At(i, j) - below.cross.At(i, j)) / (2 * step)
			}
			want[2] += diagonal[i] * (above.square.At(i, i) - below.square.At(i, i)) / (2 * step)
		}
		tolerance := float64(n) * (gradientTolerance*size + 1e-13*t.largest/step)
		for k, got := range [3]float64{ofSquare[p], ofCross[p], ofDiagonal[p]} {
			if !(math.Abs(got-want[k]) <= tolerance) {
				return fmt.Errorf("gradient: parameter %d (%s) gives %v over the %s, where differences give %v",
					p+1, parameter.Name, got, [3]string{"square", "cross matrix", "diagonal"}[k], want[k])
			}
		}
	}
	return nil
}

type matrices struct {
	square *linalg.Symmetric
	cross  *linalg.Dense
}

// moved returns the kernel's matrices with a step added to parameter p.
func (t *trial) moved(p int, step float64) (matrices, error) {
	values, n := kernel.Values(kernel.Parameters(t.kernel)), t.rows.Len()
	values[p] += step
	m := matrices{linalg.NewSymmetric(n), linalg.NewDense(n, n)}
	basis, err := gram.NewBasis(kernel.With(t.kernel, values), t.rows)
	if err != nil {
		return m, err
	}
	return m, errors.Join(basis.Fill(context.Background(), m.square), basis.Cross(context.Background(), m.cross, t.rows))
}
