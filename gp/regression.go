package gp

import (
	"cmp"
	"context"
	"math"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
)

// Regression is the model y = f(x) + ε, where f is a Gaussian process and ε is
// normal noise. The package's comment has the settings that it shares with [Classification].
//
// Each row's noise has the variance Noise, plus its own in [data.Set.Variances].
// A row of weight w counts as w measurements.
type Regression struct {
	Kernel kernel.Kernel `json:"kernel,omitempty"`
	// Noise is a variance, and may be 0. It is learned if it is nil.
	Noise *float64 `json:"noise,omitempty"`
	// Weight is that of a new row, whose noise is Noise over it. It is 1, or where Noise is learned, that of a usual training row.
	Weight float64 `json:"weight,omitempty"`
	Mean   Mean    `json:"mean,omitempty"`
	// Widen multiplies the width of the intervals. Left out, it allows for the error of what is learned from few rows.
	Widen    float64              `json:"widen,omitempty"`
	Inducing int                  `json:"inducing,omitempty"`
	Exact    bool                 `json:"exact,omitempty"`
	Bounds   map[string][]float64 `json:"bounds,omitempty"`
	Priors   map[string][]float64 `json:"priors,omitempty"`
	Restarts *int                 `json:"restarts,omitempty"`
	Seed     uint64               `json:"seed,omitempty"`
}

// Task implements [model.Estimator].
func (Regression) Task() model.Task { return model.Regression }

// Train implements [model.Estimator].
func (r Regression) Train(ctx context.Context, d *data.Set) (model.Model, error) {
	return model.Trained(r.Fit(ctx, d))
}

// Forecasts tells a pipeline that dated rows are a series, in which a row without its date has no place.
func (Regression) Forecasts() {}

// regressionCost has a Cholesky factor for a fit, and its inverse too for a gradient.
var regressionCost = cost{exactFit: 1.0 / 3, exactStep: 1, sparseFit: 2, sparseStep: 9, exactMatrices: 1, sparseMatrices: 4}

// Fit learns what is left out, and conditions the process on the rows of d.
func (r Regression) Fit(ctx context.Context, d *data.Set) (*Regressor, error) {
	t, g, err := r.prepare(d)
	if err == nil {
		err = t.checkTame()
	}
	if err != nil {
		return nil, err
	}
	inducing, err := t.settle(ctx)
	if err != nil {
		return nil, err
	}
	m := r.regressor(t, g)
	if inducing == nil {
		err = m.fitExact(ctx, t, g)
	} else {
		err = m.fitSparse(ctx, t, g, inducing)
	}
	if err != nil {
		return nil, err
	}
	return m, nil
}

// regressor starts the model of a training that is settled.
func (r Regression) regressor(t *training, g gaussian) *Regressor {
	settings := Regression{Kernel: t.prior.kernel, Noise: new(t.prior.noise), Mean: r.Mean, Inducing: t.inducing, Exact: r.Exact, Seed: r.Seed}
	settings.Widen = cmp.Or(r.Widen, widening(t.rows, countLearned(t.parameters)))
	if settings.Weight = r.Weight; r.Weight == 0 && r.Noise == nil {
		settings.Weight = usualWeight(t.learnedFrom, lowerQuartile)
	}
	return &Regressor{Settings: settings, KnownNoise: g.known}
}

// prepare checks the settings and the rows, and resolves r.Mean.
func (r *Regression) prepare(d *data.Set) (t *training, g gaussian, err error) {
	t = &training{settings: settings{r.Inducing, r.Exact, r.Bounds, r.Priors, r.Restarts, r.Seed}, cost: regressionCost}
	if t.rows, err = trainingRows(d); err != nil {
		return nil, g, err
	}
	var level *float64
	if r.Mean, level, err = r.Mean.resolve(); err != nil {
		return nil, g, err
	}
	if g, err = newGaussian(t.rows, level); err != nil {
		return nil, g, err
	}
	if t.likelihood = g; r.Mean == Trend {
		const broad = 100 // a slope may be ten times as steep as one that would explain the targets alone
		plane, err := slopes(t.rows, broad*g.variance)
		if err != nil {
			return nil, g, err
		}
		t.prior.mean = []kernel.Kernel{plane}
	}
	noise, err := g.noise(r.Noise)
	if err = cmp.Or(err, checkFactors(r.Widen, r.Weight)); err != nil {
		return nil, g, err
	}
	if level == nil {
		r.Kernel = kernel.Even(r.Kernel, t.rows)
	}
	if clocks := t.rows.Clocks(); r.Kernel == nil && clocks != nil && !t.rows.Prepared {
		return t, g, t.startSeries(clocks[0], g.moment, noise)
	}
	return t, g, t.start(r.Kernel, g.moment, noise)
}

// allWritten is what a process must be given to take wild targets as they are.
const allWritten = "the noise and all the kernel's numbers"

// checkTame refuses wild targets where anything is to be learned from them.
func (t *training) checkTame() error {
	if countLearned(t.parameters) == 0 {
		return nil
	}
	return t.rows.CheckTame(allWritten)
}

func (m *Regressor) fitExact(ctx context.Context, t *training, g gaussian) error {
	job.Progress(ctx, "training", 0)
	s, jitter, err := g.solve(ctx, t.prior, t.rows, 0)
	if err != nil {
		return err
	}
	return m.finishExact(ctx, t, g, s, jitter)
}

func (m *Regressor) finishExact(ctx context.Context, t *training, g gaussian, s regressed, jitter float64) error {
	repeats, _ := countedTally(t.rows).term(t.rows, t.prior.noise)
	m.Level, m.Evidence.LogMarginalLikelihood, m.Evidence.Jitter = s.level, s.evidence+repeats, jitter
	if err := t.finish(&m.Posterior, nil, s.alpha, []float64{g.origin + s.shift}); err != nil {
		return err
	}
	return m.complete(ctx, &factors{independent: independent{root: s.root}})
}

func (m *Regressor) fitSparse(ctx context.Context, t *training, g gaussian, inducing []int) (err error) {
	c := &collapsed{gaussian: g, features: features{inducing: t.rows.Subset(inducing)}, rows: t.rows, tally: countedTally(t.rows)}
	if m.Evidence.LogMarginalLikelihood, err = c.value(ctx, t.prior); err != nil {
		return err
	}
	return m.finishSparse(ctx, t, c, inducing)
}

func (m *Regressor) finishSparse(ctx context.Context, t *training, c *collapsed, inducing []int) error {
	f, coefficients := m.setSparse(&c.features, []*belief{c.weights})
	m.Level, m.Evidence.Jitter = c.level, max(m.Evidence.Jitter, c.floor(t.prior.noise)-t.prior.noise)
	if err := t.finish(&m.Posterior, inducing, coefficients, []float64{c.origin + c.shift}); err != nil {
		return err
	}
	return m.complete(ctx, f)
}

func (m *Regressor) complete(ctx context.Context, f *factors) error {
	e := &m.Evidence
	if math.IsNaN(e.LogMarginalLikelihood) || math.IsInf(e.LogMarginalLikelihood, 0) {
		return errNotFinite()
	}
	if e.Noise, e.Mean = m.Settings.Noise, new(m.Mean.Bias[0]); e.Jitter > 0 {
		job.Notice(ctx, "the covariance matrix is singular to rounding, so a jitter of %.3g was added to its diagonal", e.Jitter)
	}
	return m.keep(f)
}
