package risk

import (
	"context"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/simd"
)

// A level is the subspace Sᵀ·1 along which the biases move the residual.
type level struct {
	h *curvature
	// total factors 1ᵀ·H·1. It is nil without an intercept.
	total *linalg.Cholesky
	spare []float64
}

func (d *dual) newLevel(ctx context.Context, h *curvature) (*level, error) {
	if !d.intercept {
		return &level{h: h}, nil
	}
	total, err := design{features: columns{data.Zeros(h.rows, 0)}, rows: h.rows, intercept: true}.normal(ctx, h)
	if err != nil {
		return nil, err
	}
	factor, err := total.Cholesky(ctx)
	return &level{h: h, total: factor}, err
}

// fit returns the biases b that bring Sᵀ·1·b nearest to u.
func (l *level) fit(u []float64) []float64 {
	if l.total == nil {
		return make([]float64, len(u)/l.h.rows)
	}
	l.spare = l.h.spread(append(l.spare[:0], u...))
	return mapChunks(totals(l.spare, l.h.rows), l.h.outputs(), l.total.Solve)
}

// remove overwrites u with its part that is orthogonal to the subspace.
func (l *level) remove(u []float64) []float64 {
	if l.total == nil {
		return u
	}
	bias := l.fit(u)
	clear(l.spare)
	addBias(l.spare, bias)
	simd.AddScaled(u, l.h.gather(l.spare), -1)
	return u
}
