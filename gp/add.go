package gp

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/linalg"
)

// Add returns the exact process that has also seen the rows of d, with the same
// kernel and noise. It extends the factor, in about n² operations a row, and shares most of its memory with m.
func (m *Regressor) Add(ctx context.Context, d *data.Set) (*Regressor, error) {
	if m.Precision != nil || m.Mean.Rows.Target == nil {
		return nil, data.Invalid("rows can be added only to an exact process; fit a sparse one again")
	}
	t, g, err := m.extended(ctx, d)
	if err != nil {
		return nil, err
	}
	f, err := m.ready(ctx)
	if err != nil {
		return nil, err
	}
	var s regressed
	jitter := m.Evidence.Jitter
	root, size, err := m.appended(ctx, f, t.rows.Slice(f.root.Len(), t.rows.Len()))
	if err == nil {
		s = g.regress(root, t.rows)
	}
	if err != nil || !g.accurate(s, size) { // the new rows need more jitter than the old
		if s, jitter, err = g.solve(ctx, t.prior, t.rows, jitter); err != nil {
			return nil, err
		}
	}
	grown := &Regressor{Settings: m.Settings, KnownNoise: g.known}
	if err := grown.finishExact(ctx, t, g, s, jitter); err != nil {
		return nil, err
	}
	grown.Input, grown.Evidence.Relevance = m.Input, m.Evidence.Relevance
	return grown, nil
}

// extended describes the fit to the model's rows followed by those of d.
func (m *Regressor) extended(ctx context.Context, d *data.Set) (t *training, g gaussian, err error) {
	if d, err = m.Mean.Rows.Schema().Align(d); err != nil {
		return nil, g, err
	}
	if d, err = trainingRows(d); err != nil {
		return nil, g, err
	}
	if _, err := newGaussian(d, nil); err != nil {
		return nil, g, err
	}
	t = &training{rows: join(m.Mean.Rows, d, m.KnownNoise), prior: m.prior(), cost: regressionCost}
	if err := afford(ctx, t.exactBytes(t.rows.Len()), fmt.Sprintf("an exact process on %d rows", t.rows.Len()), "fit a sparse one"); err != nil {
		return nil, g, err
	}
	_, level, err := m.Settings.Mean.resolve()
	if err != nil {
		return nil, g, err
	}
	g, err = newGaussian(t.rows, level)
	return t, g, err
}

// appended returns the factor with more rows, and the size of their variances.
func (m *Regressor) appended(ctx context.Context, f *factors, rows *data.Set) (root *linalg.Cholesky, size float64, err error) {
	cross, corner := linalg.NewDense(rows.Len(), f.root.Len()), linalg.NewSymmetric(rows.Len())
	if err := f.basis.Cross(ctx, cross, rows); err != nil {
		return nil, 0, err
	}
	if err := noisy(ctx, m.prior(), rows, 0).fill(corner); err != nil {
		return nil, 0, err
	}
	corner.Shift(m.Evidence.Jitter)
	size = stat.Mean(corner.Diagonal(), nil)
	root, err = f.root.Append(ctx, cross, corner)
	return root, size, err
}

// join returns the rows of a and then those of b, which has the same columns. Known is the variance of rows that lack one.
func join(a, b *data.Set, known float64) *data.Set {
	both := data.Concat(a, b)
	both.IDs = nil
	both.Weights = joinValues(a.Weights, b.Weights, a.Len(), b.Len(), 1)
	both.Variances = joinValues(a.Variances, b.Variances, a.Len(), b.Len(), known)
	return both
}

func joinValues(a, b []float64, m, n int, absent float64) []float64 {
	if a == nil && b == nil {
		return nil
	}
	both := slices.Repeat([]float64{absent}, m+n)
	copy(both, a)
	copy(both[m:], b)
	return both
}
