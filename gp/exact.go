package gp

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/gram"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/simd"
)

// A regressed holds the solution of C·α = y − b, where C = K + noise = L·Lᵀ.
type regressed struct {
	root  *linalg.Cholesky
	alpha []float64
	// shift is b less the origin. Where it is unknown, it is the most likely: 1ᵀC⁻¹y / 1ᵀC⁻¹1.
	shift float64
	level *LevelError
	// evidence is −½(y − b)ᵀC⁻¹(y − b) − ½ log|2πC|.
	evidence float64
}

func (g gaussian) regress(root *linalg.Cholesky, d *data.Set) regressed {
	s, whitened := regressed{root: root}, root.Forward(g.residuals(d))
	if !g.fixed {
		s.level = exactLevel(root)
		s.shift = simd.Dot(s.level.Along, whitened) / s.level.Precision
		simd.AddScaled(whitened, s.level.Along, -s.shift)
	}
	s.alpha = root.Backward(whitened)
	s.evidence = -(simd.Dot(whitened, whitened) + root.LogDet() + float64(d.Len())*math.Log(2*math.Pi)) / 2
	return s
}

func exactLevel(root *linalg.Cholesky) *LevelError {
	along := root.Forward(slices.Repeat([]float64{1}, root.Len()))
	return &LevelError{along, simd.Dot(along, along)}
}

// accurate reports whether the mean's rounding error is negligible, for a kernel of the given size.
// A matrix that only just factors can give coefficients so large that their sum is all error.
func (g gaussian) accurate(s regressed, size float64) bool {
	const rounding, allowed = 0x1p-53, 1e-5
	return rounding*size*floats.Norm(s.alpha, 2) <= allowed*math.Sqrt(g.moment)
}

// noisy returns the stabiliser of the covariance of the targets.
func noisy(ctx context.Context, p prior, d *data.Set, jitter float64) *stabiliser {
	return &stabiliser{jitter: jitter, fill: func(out *linalg.Symmetric) error {
		err := p.fill(ctx, out, d, 0)
		out.AddDiagonal(rowNoise(d, p.noise))
		return err
	}}
}

// solve regresses the targets of d with as little jitter as serves, from the given one on.
func (g gaussian) solve(ctx context.Context, p prior, d *data.Set, jitter float64) (s regressed, used float64, err error) {
	matrix := noisy(ctx, p, d, jitter)
	matrix.serves = func(root *linalg.Cholesky) bool {
		s = g.regress(root, d)
		return g.accurate(s, matrix.size)
	}
	root, err := matrix.factor(ctx, d.Len())
	if err == nil && root != s.root {
		s = g.regress(root, d)
	}
	return s, matrix.jitter, gram.ExplainPivot(err, d)
}

// An exactEvidence is the marginal likelihood of regression.
type exactEvidence struct {
	gaussian
	rows   *data.Set
	tally  tally
	matrix *linalg.Symmetric
	prior  prior
	solved regressed
}

func (g gaussian) exact(rows *data.Set) evidence {
	return &exactEvidence{gaussian: g, rows: rows, tally: learningTally(rows), matrix: linalg.NewSymmetric(rows.Len())}
}

func (e *exactEvidence) value(ctx context.Context, p prior) (float64, error) {
	if err := p.fill(ctx, e.matrix, e.rows, nugget); err != nil {
		return 0, err
	}
	e.matrix.AddDiagonal(rowNoise(e.rows, p.noise))
	root, err := e.matrix.Cholesky(ctx)
	if err != nil {
		return 0, gram.ExplainPivot(err, e.rows)
	}
	e.prior, e.solved = p, e.regress(root, e.rows)
	repeats, _ := e.tally.term(e.rows, p.noise)
	return e.solved.evidence + repeats, nil
}

// gradient is −½ tr((C⁻¹ − ααᵀ)·∂C/∂θ).
func (e *exactEvidence) gradient(ctx context.Context) ([]float64, error) {
	w, err := e.solved.root.Inverse(ctx)
	if err != nil {
		return nil, err
	}
	w.AddOuter(e.solved.alpha, -1)
	_, byNoise := e.tally.term(e.rows, e.prior.noise)
	for i, entry := range w.Diagonal() {
		byNoise -= entry / (2 * e.rows.Weight(i))
	}
	scaleDiagonal(w, 1+nugget)
	byKernel, err := gram.Contract(ctx, e.prior.kernel, e.rows, w)
	floats.Scale(-0.5, byKernel)
	return append(byKernel, byNoise), err
}
