package smooth

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/multiclass"
)

// Bayes classifies by one density per class: the probability of a class is in proportion to its share of the rows times its density.
//
// The classes of a [KDE] share one bandwidth, the mean of those that its rule gives
// them. A class that is small, or constant in a column, then gets no needle for a density.
type Bayes struct {
	// Base estimates a density. It defaults to KDE{}.
	Base model.Estimator `json:"base,omitempty"`
	// Balanced takes all classes as equally likely beforehand.
	Balanced bool `json:"balanced,omitempty"`
	// Power flattens the probabilities, and leaves the labels. In many columns one density is all too easily
	// a million times another. It is learned on held-out rows where a [KDE]'s bandwidth is left out, and else defaults to 1.
	Power float64 `json:"power,omitempty"`
}

// Task implements [model.Estimator].
func (Bayes) Task() model.Task { return model.Classification }

// Train implements [model.Estimator].
func (b Bayes) Train(ctx context.Context, d *data.Set) (model.Model, error) {
	return model.Trained(b.Fit(ctx, d))
}

// Fit estimates the density of each class of d.
func (b Bayes) Fit(ctx context.Context, d *data.Set) (*Classifier, error) {
	if b.Base == nil {
		b.Base = KDE{}
	}
	if b.Base.Task() != model.Density {
		return nil, data.Invalid("bayes: it needs a density, as in bayes(kde), and not a %s model", b.Base.Task())
	}
	if !(b.Power >= 0 && b.Power <= 1) {
		return nil, data.Invalid("bayes: power is %v; it must be above 0 and at most 1", b.Power)
	}
	d, err := trainingRows(ctx, d, b.Task())
	if err != nil {
		return nil, err
	}
	m := &Classifier{Input: bare(d).Schema(), Rows: d.Len()}
	var class []int
	if m.Classes, class, err = multiclass.Classes(d); err != nil {
		return nil, err
	}
	classes, shares := divide(d, class, len(m.Classes))
	written, isKDE := b.Base.(KDE)
	if b.Base, err = inCommon(ctx, b.Base, d.WithTarget(nil), classes, shares); err != nil {
		return nil, err
	}
	if isKDE && b.Power == 0 && len(written.Bandwidth)+len(written.Covariance) == 0 {
		if b.Power, err = b.learnPower(ctx, d); err != nil {
			return nil, err
		}
	}
	if m.Settings, m.Priors = b, shares; b.Balanced {
		m.Priors = slices.Repeat([]float64{1 / float64(len(classes))}, len(classes))
	}
	for k, rows := range classes {
		density, err := b.Base.Train(ctx, rows)
		if err != nil {
			return nil, fmt.Errorf("class %s: %w", m.Classes[k], err)
		}
		m.Densities = append(m.Densities, density)
	}
	return m, nil
}

// divide returns the rows of each of count classes, and its share of the weight.
func divide(d *data.Set, class []int, count int) (classes []*data.Set, shares []float64) {
	members, shares := make([][]int, count), make([]float64, count)
	total, _ := sampleSize(d.Weights, d.Len())
	for i, k := range class {
		members[k], shares[k] = append(members[k], i), shares[k]+d.Weight(i)/total
	}
	for _, rows := range members {
		classes = append(classes, d.WithTarget(nil).Subset(rows))
	}
	return classes, shares
}

// inCommon fills in what the classes of d are to share: a KDE's bandwidth, or a histogram's bins.
func inCommon(ctx context.Context, base model.Estimator, d *data.Set, classes []*data.Set, shares []float64) (model.Estimator, error) {
	switch e := base.(type) {
	case Histogram:
		bins, err := e.Fit(job.Quiet(ctx), d)
		if err != nil {
			return nil, err
		}
		bins.Settings.Lower, bins.Settings.Upper = bins.Low, bins.High
		return bins.Settings, nil
	case KDE:
		if len(e.Bandwidth)+len(e.Covariance) == 0 && !e.Full {
			return e.sharedBandwidth(ctx, d, classes, shares)
		}
	}
	return base, nil
}

func (k KDE) sharedBandwidth(ctx context.Context, d *data.Set, classes []*data.Set, shares []float64) (KDE, error) {
	shared := make([]float64, d.X.Width())
	for c, rows := range classes {
		own, err := k.resolve(ctx, rows)
		if err != nil {
			return k, err
		}
		floats.AddScaled(shared, shares[c], own.Bandwidth)
	}
	for j, h := range shared {
		if h == 0 { // each class is constant here
			h = Scott.apply(ctx, columnOf(d, j), float64(len(shared)))
		}
		shared[j] = kernel.Tidy(cmp.Or(h, constantBandwidth))
	}
	k.Bandwidth, k.Rule, k.Adjust = shared, "", 0
	return k, nil
}

// constantBandwidth is that of a column that is constant in all rows: so wide that no value of it has an effect.
const constantBandwidth = 1e100

// A Classifier is a fitted [Bayes].
type Classifier struct {
	Settings Bayes       `json:"settings"`
	Input    data.Schema `json:"input"`
	Rows     int         `json:"rows"`
	// Classes is sorted. Priors and Densities have an entry for each.
	Classes   []string      `json:"classes"`
	Priors    []float64     `json:"priors"`
	Densities []model.Model `json:"densities"`
}

// Estimator implements [model.Model].
func (m *Classifier) Estimator() model.Estimator { return m.Settings }

// Summary implements [model.Model].
func (m *Classifier) Summary() model.Summary {
	return model.Summary{Rows: m.Rows, Input: m.Input, Classes: m.Classes}
}

// Check implements [model.Checker].
func (m *Classifier) Check() error {
	k := len(m.Classes)
	if k < 2 || len(m.Priors) != k || len(m.Densities) != k || !(slices.Min(m.Priors) > 0 && slices.Max(m.Priors) < math.Inf(1)) ||
		slices.ContainsFunc(m.Densities, func(d model.Model) bool { return d == nil || d.Estimator().Task() != model.Density }) {
		return data.Invalid("a Bayes classifier needs a density and a positive prior for each of at least two classes")
	}
	return nil
}

// leastLogOdds stands for −∞, the log odds of a class whose density is 0. Its exponential is 0 too.
const leastLogOdds = -750

// Predict implements [model.Model]. It gives Class and Probabilities, and the log odds as Score
// or, with more than two classes, the log probabilities as ClassScores. Where every density is 0 they are the priors'.
func (m *Classifier) Predict(ctx context.Context, d *data.Set, _ ...model.Extra) (*model.Prediction, error) {
	logs, err := m.logProbabilities(ctx, d)
	if err != nil {
		return nil, err
	}
	n, k := d.Len(), len(m.Classes)
	p := &model.Prediction{Rows: n, Classes: m.Classes, Class: make([]int, n), Probabilities: make([]float64, n*k), ClassScores: logs}
	for i := range n {
		row := logs[i*k:][:k]
		p.Class[i] = floats.MaxIdx(row)
		for c, log := range row {
			p.Probabilities[i*k+c] = math.Exp(log)
		}
	}
	if k == 2 {
		p.Score, p.ClassScores = make([]float64, n), nil
		for i := range p.Score {
			p.Score[i] = logs[2*i+1] - logs[2*i]
		}
	}
	return p, nil
}

// logProbabilities returns those of the classes, one row after another.
func (m *Classifier) logProbabilities(ctx context.Context, d *data.Set) ([]float64, error) {
	d, err := m.Input.Align(d)
	if err != nil {
		return nil, err
	}
	k := len(m.Classes)
	logs := make([]float64, d.Len()*k)
	for c, density := range m.Densities {
		p, err := density.Predict(ctx, d)
		if err != nil {
			return nil, err
		}
		for i, log := range p.LogDensity {
			logs[i*k+c] = log
		}
	}
	for row := range slices.Chunk(logs, k) {
		m.toPosterior(row)
	}
	return logs, nil
}

// toPosterior turns the classes' log densities into their log probabilities.
func (m *Classifier) toPosterior(logs []float64) {
	highest := slices.Max(logs)
	for c, log := range logs {
		switch {
		case log == highest:
			log = 0
		case math.IsInf(log, -1):
			log = leastLogOdds
		default:
			log -= highest
		}
		logs[c] = cmp.Or(m.Settings.Power, 1) * (log + math.Log(m.Priors[c]))
	}
	floats.AddConst(-floats.LogSumExp(logs), logs)
}
