package gp

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/model"
)

// A LinearRegressor is a fitted [Linear]. Its function is Level + Weights·(φ(x) − Centre).
type LinearRegressor struct {
	// Settings has nothing left out.
	Settings Linear `json:"settings"`
	// Weights is the posterior mean. Precision is the lower triangle, by rows, of the
	// inverse of the posterior covariance, times the prior variance.
	Weights   []float64 `json:"weights"`
	Precision []float64 `json:"precision"`
	// Centre is where the error of Level is independent of the weights'. LevelVariance is 0 for a fixed mean.
	Centre        []float64 `json:"centre"`
	Level         float64   `json:"level"`
	LevelVariance float64   `json:"level_variance,omitempty"`
	// KnownNoise is as in [Regressor].
	KnownNoise float64 `json:"known_noise,omitempty"`
	// Rows and Input describe the training data.
	Rows     int            `json:"rows"`
	Input    data.Schema    `json:"input"`
	Evidence model.Evidence `json:"evidence"`

	root *linalg.Cholesky
}

// Estimator implements [model.Model].
func (m *LinearRegressor) Estimator() model.Estimator { return m.Settings }

// Summary implements [model.Model].
func (m *LinearRegressor) Summary() model.Summary {
	return model.Summary{Rows: m.Rows, Input: m.Input, Evidence: new(m.Evidence)}
}

// Check implements [model.Checker]. It also factors the precision.
func (m *LinearRegressor) Check() (err error) {
	p, s := len(m.Weights), m.Settings
	if p == 0 || len(m.Centre) != p || len(m.Precision) != p*(p+1)/2 || !simd.Finite(m.Weights) ||
		s.Noise == nil || !(min(*s.Noise, s.Weight, s.Variance, m.LevelVariance, m.KnownNoise) >= 0) {
		return data.Invalid("linear regression needs finite weights, each with a centre and a precision, and variances that are not negative")
	}
	if m.root == nil {
		m.root, err = factorPacked(context.Background(), m.Precision, p)
	}
	return err
}

// Intercept returns the posterior mean of b.
func (m *LinearRegressor) Intercept() float64 { return m.Level - floats.Dot(m.Weights, m.Centre) }

// WeightCovariance returns the posterior covariance of the weights.
func (m *LinearRegressor) WeightCovariance(ctx context.Context) (*mat.SymDense, error) {
	root, err := factorPacked(ctx, m.Precision, len(m.Weights))
	if err != nil {
		return nil, err
	}
	inverse, err := root.Inverse(ctx)
	if err != nil {
		return nil, err
	}
	covariance := toGonum(inverse)
	covariance.ScaleSym(m.Settings.Variance, covariance)
	return covariance, nil
}

// Predict implements [model.Model], with the outputs of [Regressor.Predict].
func (m *LinearRegressor) Predict(ctx context.Context, d *data.Set, _ ...model.Extra) (*model.Prediction, error) {
	d, err := m.align(d)
	if err != nil {
		return nil, err
	}
	var room block
	means, variances := make([]float64, 0, d.Len()), make([]float64, 0, d.Len())
	err = eachBlock(ctx, "predicting", d, len(m.Weights), func(_ int, rows *data.Set) error {
		spread := room.of(rows.Len(), len(m.Weights))
		part, err := m.evaluate(ctx, spread, rows, false)
		means, variances = append(means, part...), append(variances, spread.RowDots(spread)...)
		return err
	})
	if err != nil {
		return nil, err
	}
	floats.AddConst(m.LevelVariance, variances)
	return normalPrediction(d, means, variances, m.noiseAt(d), m.Settings.Widen)
}

func (m *LinearRegressor) noiseAt(d *data.Set) []float64 {
	return newNoise(d, *m.Settings.Noise/cmp.Or(m.Settings.Weight, 1), m.KnownNoise)
}

func (m *LinearRegressor) align(d *data.Set) (*data.Set, error) {
	d, err := m.Input.Align(d)
	if err != nil {
		return nil, err
	}
	return d, d.CheckFinite()
}

// evaluate returns the function's mean at some rows, and sets spread to a root of the covariance that the weights give it.
func (m *LinearRegressor) evaluate(ctx context.Context, spread *linalg.Dense, rows *data.Set, prior bool) ([]float64, error) {
	mapped, err := m.Settings.features(rows)
	if err != nil {
		return nil, err
	}
	if m.Settings.Basis != nil && mapped.X.Width() != len(m.Weights) {
		return nil, data.Invalid("%s: the basis gives %d numbers, and the model has %d weights", rows.Place(0), mapped.X.Width(), len(m.Weights))
	}
	centred(spread, mapped.X, m.Centre)
	means := make([]float64, rows.Len())
	if !prior {
		means, err = spread.MulVec(m.Weights), m.root.ForwardRows(ctx, spread)
	}
	floats.AddConst(m.Level, means)
	spread.Scale(nil, slices.Repeat([]float64{math.Sqrt(m.Settings.Variance)}, len(m.Weights)))
	return means, err
}

// Sample implements [model.Sampler]. The model keeps no rows, so at cannot be nil.
func (m *LinearRegressor) Sample(ctx context.Context, at *data.Set, s model.Sampling) (*data.Set, error) {
	if at == nil {
		return nil, data.Invalid("linear regression keeps no rows; give the rows to draw at")
	}
	at, err := m.align(at)
	if err != nil {
		return nil, err
	}
	n, p := at.Len(), len(m.Weights)
	if err := affordJoint(ctx, n, p); err != nil {
		return nil, err
	}
	j, spread := joint{covariance: linalg.NewSymmetric(n)}, linalg.NewDense(n, p)
	if j.mean, err = m.evaluate(ctx, spread, at, s.Prior); err != nil {
		return nil, err
	}
	if err := j.covariance.AddProduct(ctx, 1, spread, spread.T()); err != nil {
		return nil, err
	}
	if !s.Prior {
		j.covariance.AddOuter(slices.Repeat([]float64{1}, n), m.LevelVariance)
	}
	if s.Noise {
		j.covariance.AddDiagonal(m.noiseAt(at))
	}
	return j.draw(ctx, s, m.Input.TargetKind)
}
