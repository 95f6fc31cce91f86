package gp

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/linalg"
)

// A logit is the link of two classes, where the later has the chance σ(f).
type logit struct {
	rows *data.Set
	f    []float64
	// With S = W^½ = diag(scale), root factors I + S·K·S in room, until r = R takes its place.
	scale   []float64
	root    *linalg.Cholesky
	room, r *linalg.Symmetric
}

func (l *logit) fit(f []float64) (value float64, slope []float64) {
	slope = make([]float64, len(f))
	for i, class := range l.rows.Target.Values {
		sign, w := 2*class-1, l.rows.Weight(i)
		value -= w * softplus(-sign*f[i])
		slope[i] = w * sign * sigmoid(-sign*f[i])
	}
	return value, slope
}

func (l *logit) factor(ctx context.Context, k *linalg.Symmetric, f []float64) (logDet float64, err error) {
	l.f, l.scale, l.r = f, make([]float64, len(f)), nil
	for i, x := range f {
		l.scale[i] = math.Sqrt(l.rows.Weight(i) * sigmoid(x) * sigmoid(-x))
	}
	if l.root, err = factorScaled(ctx, l.room, k, l.scale); err != nil {
		return 0, err
	}
	return l.root.LogDet(), nil
}

func (l *logit) resist(v []float64) []float64 {
	if l.r != nil {
		return l.r.MulVec(v)
	}
	solved := l.root.Solve(floats.MulTo(make([]float64, len(v)), v, l.scale))
	return floats.MulTo(solved, solved, l.scale)
}

// sensitivity uses that W times a row's posterior variance is 1 less its entry of (I + S·K·S)⁻¹.
func (l *logit) sensitivity(ctx context.Context, _ *linalg.Symmetric) (trace *linalg.Symmetric, pull []float64, err error) {
	if l.r, err = l.root.Inverse(ctx); err != nil {
		return nil, nil, err
	}
	pull = l.r.Diagonal()
	for i, entry := range pull {
		pull[i] = (1 - entry) * (sigmoid(l.f[i]) - 0.5)
	}
	l.r.Scale(l.scale)
	return l.r, pull, nil
}

// logisticMixture writes the logistic distribution as a mixture of centred normal
// ones. A least-squares fit gave these, and its distribution function is within 2.3e-6.
var logisticMixture = [...]struct{ share, variance float64 }{
	{0.058003839172, 0.841338918726},
	{0.308299252006, 1.630708742859},
	{0.392719459065, 3.060191812903},
	{0.199885055647, 5.590053394623},
	{0.039368897381, 9.886956991963},
	{0.001723496729, 17.358510137192},
}

// expectLogistic returns the means of log(1 + eᶠ) and of its derivatives σ(f) and σ′(f), for a
// normal f. The mixture gives each in closed form, however large the variance, where quadrature would fail.
func expectLogistic(mean, variance float64) (softplus, sigmoid, density float64) {
	for _, part := range logisticMixture {
		sd := math.Sqrt(variance + part.variance)
		z := mean / sd
		below, height := math.Erfc(-z/math.Sqrt2)/2, math.Exp(-z*z/2)/math.Sqrt(2*math.Pi)
		softplus += part.share * (mean*below + sd*height)
		sigmoid += part.share * below
		density += part.share * height / sd
	}
	return softplus, sigmoid, density
}

// chance returns the mean of σ(f), and is never 0.
func chance(mean, variance float64) float64 {
	_, p, _ := expectLogistic(mean, variance)
	return max(p, 1e-300)
}

func sigmoid(f float64) float64 { return 1 / (1 + math.Exp(-f)) }

func softplus(f float64) float64 { return max(f, 0) + math.Log1p(math.Exp(-math.Abs(f))) }
