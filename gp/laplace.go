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
	"github.com/kernfit/kernfit/job"
)

// A link turns latent values f, one output after another, into the chances of the
// classes. W is minus the Hessian of its log likelihood, and R is (K + W⁻¹)⁻¹.
type link interface {
	// fit returns the log likelihood and its gradient.
	fit(f []float64) (value float64, slope []float64)
	// factor prepares the other methods for W at f, and returns log|I + K·W|.
	factor(ctx context.Context, k *linalg.Symmetric, f []float64) (logDet float64, err error)
	// resist returns R·v.
	resist(v []float64) []float64
	// sensitivity returns the sum of R's blocks on the diagonal, and the derivative of −½ log|I + K·W| by f.
	sensitivity(ctx context.Context, k *linalg.Symmetric) (trace *linalg.Symmetric, pull []float64, err error)
}

// A laplace approximates the posterior by the normal distribution at its mode
// f = b + K·α, with the evidence log p(y | f) − ½ αᵀKα − ½ log|I + K·W| (Williams and Barber 1998).
type laplace struct {
	link
	rows   *data.Set
	offset float64 // b
	prior  prior
	k      *linalg.Symmetric
	at     latent
}

// A latent is a function at the training rows.
type latent struct {
	alpha, f []float64
	// height is the log posterior, and slope its gradient by f.
	height float64
	slope  []float64
}

func (l *laplace) latent(alpha, deviation []float64) latent {
	at := latent{alpha: alpha, f: slices.Clone(deviation)}
	floats.AddConst(l.offset, at.f)
	at.height, at.slope = l.fit(at.f)
	at.height -= simd.Dot(alpha, deviation) / 2
	floats.Sub(at.slope, alpha)
	return at
}

// spread returns K·v for each output.
func (l *laplace) spread(v []float64) (product []float64) {
	for part := range slices.Chunk(v, l.rows.Len()) {
		product = append(product, l.k.MulVec(part)...)
	}
	return product
}

// damp returns (I + W·K)⁻¹·v.
func (l *laplace) damp(v []float64) []float64 {
	return floats.SubTo(make([]float64, len(v)), v, l.resist(l.spread(v)))
}

// value starts Newton's method from the last mode, if that is better than 0.
func (l *laplace) value(ctx context.Context, p prior) (float64, error) {
	const mostFactors, stepsPerFactor = 100, 4
	l.prior = p
	if err := p.fill(ctx, l.k, l.rows, 0); err != nil {
		return 0, err
	}
	zero := make([]float64, len(l.at.alpha))
	cold := l.latent(zero, zero)
	if l.at = l.latent(l.at.alpha, l.spread(l.at.alpha)); !(l.at.height > cold.height) {
		l.at = cold
	}
	for round := range mostFactors {
		job.Progress(ctx, "training", 1-math.Pow(0.7, float64(round)))
		logDet, err := l.factor(ctx, l.k, l.at.f)
		if err != nil {
			return 0, gram.ExplainPivot(err, l.rows)
		}
		if !l.step() {
			return l.at.height - logDet/2, nil
		}
		// A step costs n² and a factor n³, so each factor serves a few.
		for range stepsPerFactor - 1 {
			if ctx.Err() != nil || !l.step() {
				break
			}
		}
	}
	return 0, data.Invalid("the mode was not found in %d of Newton's steps; lower the kernel's factor", mostFactors)
}

// step moves towards the mode, and reports whether there was anything to gain.
func (l *laplace) step() bool {
	const negligible, shortest = 1e-11, 1e-6
	direction := l.damp(l.at.slope)
	change := l.spread(direction)
	if !(simd.Dot(l.at.slope, change) > negligible*(1+math.Abs(l.at.height))) {
		return false
	}
	for length := 1.0; length > shortest; length /= 2 {
		alpha, deviation := slices.Clone(l.at.alpha), slices.Clone(l.at.f)
		floats.AddConst(-l.offset, deviation)
		floats.AddScaled(alpha, length, direction)
		floats.AddScaled(deviation, length, change)
		if next := l.latent(alpha, deviation); next.height > l.at.height {
			l.at = next
			return true
		}
	}
	return false
}

// gradient is ½ tr((ααᵀ − R)·∂K), plus uᵀ·∂K·α for the mode's own move, where u = (I + W·K)⁻¹·pull.
func (l *laplace) gradient(ctx context.Context) ([]float64, error) {
	w, pull, err := l.sensitivity(ctx, l.k)
	if err != nil {
		return nil, err
	}
	u, n := l.damp(pull), l.rows.Len()
	sum := floats.AddTo(make([]float64, len(u)), u, l.at.alpha)
	for first := 0; first < len(u); first += n {
		w.AddOuter(sum[first:][:n], -1)
		w.AddOuter(u[first:][:n], 1)
	}
	byKernel, err := gram.Contract(ctx, l.prior.kernel, l.rows, w)
	floats.Scale(-0.5, byKernel)
	return append(byKernel, 0), err
}

// factorScaled sets room to I + S·K·S, for S = diag(scale), and factors it. No eigenvalue is below 1.
func factorScaled(ctx context.Context, room, k *linalg.Symmetric, scale []float64) (*linalg.Cholesky, error) {
	room.Copy(k)
	room.Scale(scale)
	room.Shift(1)
	return room.Cholesky(ctx)
}
