package gp

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/linalg"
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
	// Weight and Widen are as in [Regression].
	Weight float64 `json:"weight,omitempty"`
	Widen  float64 `json:"widen,omitempty"`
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
		Settings: Linear{l.Basis, values[0], new(values[1]), l.Mean, l.Weight, l.Widen}, Rows: e.rows.Len(), Input: e.input,
		Weights: e.weights.mean, Precision: e.weights.precision.Packed(), Centre: e.sums.centre, Level: e.sums.level + e.origin, KnownNoise: e.known,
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
	case checkFactors(l.Widen, l.Weight) != nil:
		return nil, checkFactors(l.Widen, l.Weight)
	}
	learned := countLearned([]kernel.Parameter{{Fixed: l.Variance > 0}, {Fixed: l.Noise != nil}})
	l.Widen = cmp.Or(l.Widen, widening(d, learned))
	if l.Weight == 0 && l.Noise == nil && d.Target.Labels == nil {
		l.Weight = usualWeight(d, lowerQuartile)
	}
	e = &linearEvidence{input: d.Schema()}
	if e.gaussian, err = newGaussian(d, level); err == nil && learned > 0 {
		err = d.CheckTame("variance and noise")
	}
	if err != nil {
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
