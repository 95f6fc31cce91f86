package gp

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/model"
)

// A Classifier is a fitted [Classification]. Its mean has one output for two classes, and else one for each.
type Classifier struct {
	Posterior
	// Settings has nothing left out.
	Settings Classification `json:"settings"`
	// Classes lists the classes in sorted order.
	Classes []string `json:"classes"`
	// Mode holds an exact process's most probable values at the training rows, one output after another.
	Mode []float64 `json:"mode,omitempty"`
}

// Estimator implements [model.Model].
func (m *Classifier) Estimator() model.Estimator { return m.Settings }

// Summary implements [model.Model].
func (m *Classifier) Summary() model.Summary {
	s := m.Posterior.Summary()
	s.Classes = m.Classes
	return s
}

func (m *Classifier) link() categorical { return categorical{classes: len(m.Classes)} }

// Check implements [model.Checker].
func (m *Classifier) Check() error {
	outputs := m.link().outputs()
	if err := m.check(outputs); err != nil {
		return err
	}
	if len(m.Classes) < 2 || m.Precision == nil && len(m.Mode) != outputs*m.Mean.Rows.Len() || !simd.Finite(m.Mode) {
		return data.Invalid("a classifier needs two classes, and a mode for each output and row")
	}
	return checkDoubt(m.Settings.Doubt)
}

// Warm implements [model.Warmer].
func (m *Classifier) Warm(ctx context.Context) error {
	_, err := m.ready(ctx)
	return err
}

func (m *Classifier) ready(ctx context.Context) (*factors, error) {
	return m.load(ctx, m.link().cost().exactMatrices, func() (*factors, error) {
		l := m.link().laplace(m.Mean.Rows)
		if err := (prior{kernel: m.Mean.Kernel}).fill(ctx, l.k, l.rows, 0); err != nil {
			return nil, err
		}
		_, err := l.factor(ctx, l.k, m.Mode)
		return l.factors(), err
	})
}

// Predict implements [model.Model]. It gives Class and Probabilities, which are averaged over
// the posterior. Score is the mean of the log odds, and ClassScores are the log probabilities.
func (m *Classifier) Predict(ctx context.Context, d *data.Set, _ ...model.Extra) (*model.Prediction, error) {
	means, err := m.Mean.Evaluate(ctx, d)
	if err != nil {
		return nil, err
	}
	f, err := m.ready(ctx)
	if err != nil {
		return nil, err
	}
	n, k := d.Len(), len(m.Classes)
	p := &model.Prediction{Rows: n, Classes: m.Classes, Class: make([]int, n), Probabilities: make([]float64, n*k)}
	err = m.eachCross(ctx, f, d, func(first int, prior []float64, cross *linalg.Dense) error {
		return f.chances(ctx, p.Probabilities[first*k:], means[first*m.Mean.Outputs():], k, cmp.Or(m.Settings.Doubt, 1), prior, cross)
	})
	if err != nil {
		return nil, err
	}
	for i := range n {
		row := p.Probabilities[i*k:][:k]
		if floats.Scale(1/floats.Sum(row), row); !simd.Finite(row) {
			return nil, data.Invalid("%s: the variance is not finite at this row; its values may be too large", d.Place(i))
		}
		p.Class[i] = floats.MaxIdx(row)
	}
	addScores(p, means)
	return p, nil
}

func addScores(p *model.Prediction, means []float64) {
	if len(p.Classes) == 2 {
		p.Score = means
		return
	}
	p.ClassScores = make([]float64, len(p.Probabilities))
	for at, chance := range p.Probabilities {
		p.ClassScores[at] = math.Log(max(chance, math.SmallestNonzeroFloat64))
	}
}

// chances sets those of the k classes at each row of a block, up to a factor for the row.
func (f *factors) chances(ctx context.Context, p, means []float64, k int, doubt float64, prior []float64, cross *linalg.Dense) error {
	if f.coupled != nil {
		covariances, err := f.coupled.covariances(ctx, prior, cross)
		if err == nil {
			par.For(len(prior), func(i int) { expectSoftmax(p[i*k:][:k], means[i*k:], covariances[i*k*k:], doubt) })
		}
		return err
	}
	variances, err := f.variances(ctx, prior, cross)
	for c, output := range variances {
		for i, variance := range output {
			if variance *= doubt; k == 2 {
				p[2*i], p[2*i+1] = chance(-means[i], variance), chance(means[i], variance)
			} else {
				p[i*k+c] = chance(means[i*k+c], variance)
			}
		}
	}
	return err
}

// Sample implements [model.Sampler] for two classes. It draws the log odds of the later one, as [Regressor.Sample] draws a function.
func (m *Classifier) Sample(ctx context.Context, at *data.Set, s model.Sampling) (*data.Set, error) {
	if len(m.Classes) > 2 || s.Noise {
		return nil, data.Invalid("a classifier draws only the log odds of two classes, and those have no noise")
	}
	return m.sample(ctx, m.ready, at, s, nil)
}
