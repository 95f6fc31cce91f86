package gp

import (
	"context"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/linalg"
)

// A LevelError describes the estimate of an unknown prior mean, which has a flat prior. It adds
// (1 − Along·v)²/Precision to the variance at a row, where v is the row's whitened covariance with the kept rows.
type LevelError struct {
	Along     []float64 `json:"along"`
	Precision float64   `json:"precision"`
}

// independent is the covariance of outputs that do not affect each other. At a
// row with the covariances k, it falls by ‖v‖², where v = root⁻¹·(scale∘k). In a sparse
// process it then rises by ‖weights⁻¹·v‖², with a factor of the weights' precision for each output.
type independent struct {
	scale   []float64
	root    *linalg.Cholesky
	weights []*linalg.Cholesky
	level   *LevelError
}

// everyOutput marks a term that all outputs share.
const everyOutput = -1

// terms visits each sign·M·Mᵀ that is added to the prior covariance of some rows. It overwrites cross.
func (u independent) terms(ctx context.Context, cross *linalg.Dense, visit func(output int, sign float64, m *linalg.Dense)) error {
	if u.scale != nil {
		cross.Scale(nil, u.scale)
	}
	if err := u.root.ForwardRows(ctx, cross); err != nil {
		return err
	}
	visit(everyOutput, -1, cross)
	var spare block
	for k, root := range u.weights {
		v := cross
		if k+1 < len(u.weights) {
			v = spare.of(cross.Dims())
			v.Copy(cross)
		}
		if err := root.ForwardRows(ctx, v); err != nil {
			return err
		}
		visit(k, 1, v)
	}
	if u.level != nil {
		misses := cross.MulVec(u.level.Along)
		for i, followed := range misses {
			misses[i] = (1 - followed) / math.Sqrt(u.level.Precision)
		}
		visit(0, 1, column(misses))
	}
	return ctx.Err()
}

// variances returns a vector for each output. It overwrites cross.
func (u independent) variances(ctx context.Context, prior []float64, cross *linalg.Dense) ([][]float64, error) {
	variances := make([][]float64, max(1, len(u.weights)))
	for k := range variances {
		variances[k] = slices.Clone(prior)
	}
	err := u.terms(ctx, cross, func(output int, sign float64, m *linalg.Dense) {
		squares := m.RowDots(m)
		for k, v := range variances {
			for i := 0; i < len(v) && (output == k || output == everyOutput); i++ {
				v[i] = max(0, v[i]+sign*squares[i])
			}
		}
	})
	return variances, err
}
