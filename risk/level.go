package risk

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/linalg"
)

// A level is the subspace Sᵀ·1 along which the biases move the residual.
type level struct {
	h *curvature
	// total factors 1ᵀ·H·1. It is nil without an intercept.
	total *linalg.Cholesky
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
	return &level{h, factor}, err
}

// fit returns the biases b that bring Sᵀ·1·b nearest to u.
func (l *level) fit(u []float64) []float64 {
	if l.total == nil {
		return make([]float64, len(u)/l.h.rows)
	}
	return mapChunks(totals(l.h.spread(u), l.h.rows), l.h.outputs(), l.total.Solve)
}

// remove returns the part of u that is orthogonal to the subspace.
func (l *level) remove(u []float64) []float64 {
	if l.total == nil {
		return u
	}
	shift := make([]float64, len(u))
	addBias(shift, l.fit(u))
	return floats.SubTo(shift, u, l.h.gather(shift))
}
