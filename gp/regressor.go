package gp

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/model"
)

// A Regressor is a fitted [Regression].
type Regressor struct {
	Posterior
	// Settings has nothing left out.
	Settings Regression `json:"settings"`
	// KnownNoise is the mean of the training rows' own noise variances. It stands for that of a new row without one.
	KnownNoise float64 `json:"known_noise,omitempty"`
	// Level describes the error of a mean that was estimated.
	Level *LevelError `json:"level,omitempty"`
}

// Estimator implements [model.Model].
func (m *Regressor) Estimator() model.Estimator { return m.Settings }

// Check implements [model.Checker].
func (m *Regressor) Check() error {
	if err := m.check(1); err != nil {
		return err
	}
	if m.Settings.Noise == nil || !(*m.Settings.Noise >= 0 && m.KnownNoise >= 0) ||
		m.Level != nil && (len(m.Level.Along) != m.Mean.Rows.Len() || !(m.Level.Precision > 0)) {
		return data.Invalid("a Gaussian process needs a noise that is not negative, and a level that fits its rows")
	}
	return checkFactors(m.Settings.Widen, m.Settings.Weight)
}

// Warm implements [model.Warmer].
func (m *Regressor) Warm(ctx context.Context) error {
	_, err := m.ready(ctx)
	return err
}

func (m *Regressor) ready(ctx context.Context) (*factors, error) {
	f, err := m.load(ctx, 1, func() (*factors, error) {
		rows := m.Mean.Rows
		root, err := noisy(ctx, m.prior(), rows, m.Evidence.Jitter).factor(ctx, rows.Len())
		return &factors{independent: independent{root: root}}, err
	})
	if err != nil {
		return nil, err
	}
	withLevel := *f
	withLevel.level = m.Level
	return &withLevel, nil
}

func (m *Regressor) prior() prior { return prior{kernel: m.Mean.Kernel, noise: *m.Settings.Noise} }

// Predict implements [model.Model]. It gives Value and, unless asked for
// [model.MeansOnly], SD, FunctionSD and an interval that holds 95% of new measurements.
func (m *Regressor) Predict(ctx context.Context, d *data.Set, extras ...model.Extra) (*model.Prediction, error) {
	means, err := m.Mean.Evaluate(ctx, d)
	if err != nil {
		return nil, err
	}
	if slices.Contains(extras, model.MeansOnly) {
		return &model.Prediction{Rows: len(means), Value: means}, nil
	}
	f, err := m.ready(ctx)
	if err != nil {
		return nil, err
	}
	variances := make([]float64, len(means))
	err = m.eachCross(ctx, f, d, func(first int, prior []float64, cross *linalg.Dense) error {
		part, err := f.variances(ctx, prior, cross)
		copy(variances[first:], part[0])
		return err
	})
	if err != nil {
		return nil, err
	}
	return normalPrediction(d, means, variances, m.noiseAt(d), m.Settings.Widen)
}

func (m *Regressor) noiseAt(d *data.Set) []float64 {
	return newNoise(d, *m.Settings.Noise/cmp.Or(m.Settings.Weight, 1), m.KnownNoise)
}

// newNoise returns the variance of a new measurement at each row. Known stands in where d has no variances of its own.
func newNoise(d *data.Set, common, known float64) []float64 {
	if d.Variances == nil {
		return slices.Repeat([]float64{common + known}, d.Len())
	}
	return rowNoise(&data.Set{X: d.X, Variances: d.Variances}, common)
}

// normalPrediction takes the function's means and variances, and the variances of the noise.
func normalPrediction(d *data.Set, means, variances, noise []float64, widen float64) (*model.Prediction, error) {
	n, reach := len(means), deviations*cmp.Or(widen, 1)
	p := &model.Prediction{
		Rows: n, Value: means, Coverage: coverage,
		SD: make([]float64, n), FunctionSD: make([]float64, n), Lower: make([]float64, n), Upper: make([]float64, n),
	}
	for i, mean := range means {
		p.SD[i], p.FunctionSD[i] = math.Sqrt(variances[i]+noise[i]), math.Sqrt(variances[i])
		p.Lower[i], p.Upper[i] = mean-reach*p.SD[i], mean+reach*p.SD[i]
		if !(p.Upper[i]-p.Lower[i] < math.Inf(1)) {
			return nil, data.Invalid("%s: the variance is not finite at this row; its values may be too large", d.Place(i))
		}
	}
	return p, nil
}

// Covariance returns the posterior covariance of the function, without the noise, among the rows of d.
func (m *Regressor) Covariance(ctx context.Context, d *data.Set) (*mat.SymDense, error) {
	f, err := m.ready(ctx)
	if err != nil {
		return nil, err
	}
	j, err := m.jointAt(ctx, f, d)
	if err != nil {
		return nil, err
	}
	return toGonum(j.covariance), nil
}

func toGonum(s *linalg.Symmetric) *mat.SymDense {
	n, _ := s.Dims()
	out := mat.NewSymDense(n, nil)
	for i := range n {
		for j := range i + 1 {
			out.SetSym(i, j, s.At(i, j))
		}
	}
	return out
}

// Sample implements [model.Sampler]. With nil for at, it draws at the rows that the model keeps, and gives their columns too.
func (m *Regressor) Sample(ctx context.Context, at *data.Set, s model.Sampling) (*data.Set, error) {
	return m.sample(ctx, m.ready, at, s, m.noiseAt)
}
