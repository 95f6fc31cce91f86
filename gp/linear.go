package gp

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
)

// Linear is Bayesian linear regression: y = b + w·φ(x) + ε, with independent
// normal weights w and noise ε. It predicts as [Regression] does with the kernel
// Variance·φ(x)·φ(y), in n·p² operations for p basis functions.
type Linear struct {
	// Basis gives φ. It defaults to the columns themselves.
	Basis kernel.Map `json:"basis,omitempty" spec:"-"`
	// Variance is the prior's, for each weight. It is learned if it is 0.
	Variance float64 `json:"variance,omitempty"`
	// Noise is a variance. It is learned if it is nil.
	Noise *float64 `json:"noise,omitempty"`
	// Mean is b: [Constant], which is the default, or [Fixed].
	Mean Mean `json:"mean,omitempty"`
}

// Task implements [model.Estimator].
func (Linear) Task() model.Task { return model.Regression }

// Train implements [model.Estimator].
func (l Linear) Train(ctx context.Context, d *data.Set) (model.Model, error) {
	return model.Trained(l.Fit(ctx, d))
}

// Fit learns what is left out, and finds the posterior of the weights.
func (l Linear) Fit(ctx context.Context, d *data.Set) (*LinearRegressor, error) {
	e, err := l.prepare(ctx, d)
	if err != nil {
		return nil, err
	}
	values, stalled, err := e.learn(ctx, l)
	if err != nil {
		return nil, err
	}
	e.tally = countedTally(e.rows)
	evidence, err := loss{space: space{start: values}, of: e.value}.value(ctx, nil)
	if err != nil {
		return nil, err
	}
	m := &LinearRegressor{
		Settings: Linear{l.Basis, values[0], new(values[1]), l.Mean}, Rows: e.rows.Len(), Input: e.input,
		Weights: e.weights.mean, Precision: pack(e.weights.precision), Centre: e.sums.centre, Level: e.sums.level + e.origin, KnownNoise: e.known,
	}
	floats.Scale(math.Sqrt(values[0]), m.Weights)
	if !e.fixed {
		m.LevelVariance = e.scale / e.sums.total
	}
	m.Evidence = model.Evidence{LogMarginalLikelihood: -evidence, Converged: !stalled, Noise: m.Settings.Noise, Mean: new(m.Intercept())}
	m.Evidence.Jitter = e.floor(values[1]) - values[1]
	return m, m.Check()
}

// prepare checks the settings and the rows, and resolves l.Mean.
func (l *Linear) prepare(ctx context.Context, d *data.Set) (e *linearEvidence, err error) {
	if d, err = trainingRows(d); err != nil {
		return nil, err
	}
	var level *float64
	switch l.Mean, level, err = l.Mean.resolve(); {
	case err != nil:
		return nil, err
	case l.Mean == Trend:
		return nil, data.Invalid("this model is linear already; its mean is a number or const")
	case !(l.Variance >= 0) || math.IsInf(l.Variance, 1):
		return nil, data.Invalid("variance is %v; it must be a finite number above 0", l.Variance)
	}
	e = &linearEvidence{input: d.Schema()}
	if e.gaussian, err = newGaussian(d, level); err != nil {
		return nil, err
	}
	if e.rows, err = l.features(d); err != nil {
		return nil, err
	}
	p := e.rows.X.Width()
	if len(e.rows.Text) > 0 || p == 0 {
		return nil, data.Invalid("linear regression takes numbers only; encode any text first, as a pipeline does")
	}
	e.tally = learningTally(d)
	return e, afford(ctx, 5*linalg.SymmetricBytes(p)+2*linalg.DenseBytes(blockRows(p), p), fmt.Sprintf("the posterior of %d weights", p), "use gp with kernel=linear")
}

// features returns the rows with φ as their columns.
func (l Linear) features(d *data.Set) (*data.Set, error) {
	if l.Basis == nil {
		return d, nil
	}
	return kernel.Explicit{Map: l.Basis}.Embed(d)
}

// centred sets phi to the rows of x less the centre. Columns beyond the centre's are left out.
func centred(phi *linalg.Dense, x *data.Matrix, centre []float64) {
	row := make([]float64, len(centre))
	for i := range x.Len() {
		clear(row)
		within, _ := x.Row(i).Split(len(row))
		within.AddTo(row, 1)
		floats.Sub(row, centre)
		phi.SetRow(i, row)
	}
}

// normal holds the normal equations of rows that are weighted by their precisions.
type normal struct {
	// centre and level are the weighted means of the features and the residuals if the mean is unknown, and else 0.
	centre []float64
	level  float64
	// square is ΦᵀΦ, product Φᵀr and squares rᵀr, all about those means.
	square                *linalg.Symmetric
	product               []float64
	squares, total, noise float64 // total sums the precisions, and noise is the common one that they are for
}

// A linearEvidence is the marginal likelihood as a function of the weights' variance and the noise.
// Unless the rows have variances of their own, the noise only scales the normal equations, so one pass serves all values.
type linearEvidence struct {
	gaussian
	rows  *data.Set
	input data.Schema
	tally tally
	sums  *normal
	// scale is the latest noise over that of sums. The weights are in units of the prior's standard deviation.
	scale   float64
	weights *belief
}

func (e *linearEvidence) sum(ctx context.Context, noise float64) error {
	p, precisions, r := e.rows.X.Width(), rowNoise(e.rows, noise), e.residuals(e.rows)
	for i, variance := range precisions {
		precisions[i] = 1 / variance
	}
	s := &normal{centre: make([]float64, p), square: linalg.NewSymmetric(p), product: make([]float64, p), total: floats.Sum(precisions), noise: noise}
	if !e.fixed {
		s.centre, _ = e.rows.X.Moments(precisions)
		s.level = floats.Dot(precisions, r) / s.total
		floats.AddConst(-s.level, r)
	}
	pulls := floats.MulTo(make([]float64, len(r)), r, precisions)
	s.squares, e.sums = simd.Dot(pulls, r), s
	var room block
	return eachBlock(ctx, "training", e.rows, p, func(first int, rows *data.Set) error {
		phi := room.of(rows.Len(), p)
		centred(phi, rows.X, s.centre)
		floats.Add(s.product, phi.VecMul(pulls[first:][:rows.Len()]))
		return room.addSquare(ctx, s.square, phi, precisions[first:][:rows.Len()])
	})
}

func (e *linearEvidence) value(ctx context.Context, values []float64) (float64, error) {
	variance, noise := values[0], e.floor(values[1])
	if wanted := e.reference(noise); e.sums == nil || e.sums.noise != wanted {
		if err := e.sum(ctx, wanted); err != nil {
			return 0, err
		}
	}
	e.scale, e.weights = noise/e.sums.noise, newBelief(len(e.sums.centre))
	e.weights.precision.Add(e.sums.square, variance/e.scale)
	floats.ScaleTo(e.weights.shift, math.Sqrt(variance)/e.scale, e.sums.product)
	if err := e.weights.solve(ctx); err != nil {
		return 0, err
	}
	misfit := e.sums.squares/e.scale - simd.Dot(e.weights.shift, e.weights.mean)
	repeats, _ := e.tally.term(e.rows, noise)
	for _, variance := range rowNoise(e.rows, noise) {
		misfit += math.Log(2 * math.Pi * variance)
	}
	return repeats - (misfit+e.weights.root.LogDet())/2, nil
}

// reference returns the noise to make the normal equations for.
func (e *linearEvidence) reference(noise float64) float64 {
	if e.rows.Variances == nil {
		return e.variance
	}
	return noise
}

// learn returns the variance and the noise. With two parameters, central differences are as cheap as a formula.
func (e *linearEvidence) learn(ctx context.Context, l Linear) (values []float64, stalled bool, err error) {
	const reach, step = 1e12, 1e-4
	statistic := kernel.SquaredDistance
	if e.fixed {
		statistic = kernel.Dot
	}
	start := cmp.Or(l.Variance, e.moment/kernel.Spread(e.rows, statistic))
	noise, err := e.gaussian.noise(l.Noise)
	if err != nil {
		return nil, false, err
	}
	s, err := newSpace([]kernel.Parameter{{Value: start, Fixed: l.Variance > 0, Positive: true, Low: start / reach, High: start * reach}, noise}, nil, nil)
	if err != nil || len(s.axes) == 0 {
		return s.start, false, err
	}
	var latest []float64
	of := func(ctx context.Context, values []float64) (float64, error) {
		latest = values
		return e.value(ctx, values)
	}
	gradient := func(ctx context.Context) (slopes []float64, err error) {
		slopes = make([]float64, len(latest))
		for _, a := range s.axes {
			for _, side := range []float64{-step, step} {
				moved := []float64{latest[0], latest[1]}
				moved[a.position] *= math.Exp(side)
				value, failure := e.value(ctx, moved)
				slopes[a.position], err = slopes[a.position]+value/(2*side*latest[a.position]), cmp.Or(err, failure)
			}
		}
		return slopes, err
	}
	best, err := loss{s, of, gradient}.descend(ctx, point{x: s.origin()}, 1e-6)
	return s.tidy(best.x), best.stalled, err
}
