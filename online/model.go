package online

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/multiclass"
)

// A Model is a fitted [Perceptron] or [NORMA], or a [Snapshot] of its learner.
type Model struct {
	// Settings is the estimator with nothing left out.
	Settings model.Estimator `json:"settings"`
	// Expansion has one output, or one for each of more than two classes.
	// With the linear kernel, its rows are those outputs' weights, in the columns' own units.
	Expansion *model.Expansion `json:"expansion"`
	// Classes lists a classifier's classes in sorted order.
	Classes []string `json:"classes,omitempty"`
	// Sample holds a few of the first rows, by which a learner lays out its memory.
	Sample *data.Set `json:"sample"`
	// Progress is what Resume goes on from.
	Progress Progress `json:"progress"`
}

// Snapshot implements [Learner].
func (m *machine) Snapshot() Snapshot { return m.model() }

func (m *machine) model() *Model {
	fitted := &Model{Settings: m.settings, Classes: m.sortedClasses(), Sample: m.sample, Progress: m.clone()}
	coefficients, bias := m.sortedOutputs(fitted.Classes)
	e := &model.Expansion{Kernel: m.kernel, Coefficients: matrixOf(coefficients), Bias: bias}
	if t, ok := m.basis.(*terms); ok {
		e.Rows, fitted.Progress.Next = t.set(m.sample), t.next
	} else {
		scaling, _ := kernel.AsLinear(m.kernel)
		for c := range bias {
			bias[c] += scaling.Unscale(e.Coefficients.Row(c))
		}
		e.Kernel, e.Rows = kernel.Linear{}, &data.Set{X: e.Coefficients, Columns: m.sample.Columns, Numbering: m.sample.Numbering}
		e.Coefficients = identity(len(bias))
	}
	fitted.Expansion = e
	return fitted
}

// sortedOutputs returns the outputs of a model with the given order of classes.
func (m *machine) sortedOutputs(classes []string) (coefficients [][]float64, bias []float64) {
	for k := range m.Bias {
		if classes != nil {
			k = m.output[classes[k]]
		}
		coefficients = append(coefficients, floats.ScaleTo(make([]float64, len(m.Coefficients[k])), m.Scale, m.Coefficients[k]))
		bias = append(bias, m.Bias[k])
	}
	switch {
	case len(classes) == 2:
		floats.Sub(coefficients[1], coefficients[0])
		return coefficients[1:], []float64{bias[1] - bias[0]}
	case m.loss == Novelty:
		bias[0] -= m.Level
	}
	return coefficients, bias
}

func identity(n int) *data.Matrix {
	rows := make([][]float64, n)
	for k := range rows {
		rows[k] = make([]float64, n)
		rows[k][k] = 1
	}
	return matrixOf(rows)
}

// Resume implements [Snapshot].
func (m *Model) Resume() (Learner, error) {
	if err := m.Check(); err != nil {
		return nil, err
	}
	machine, err := newMachine(m.Settings.(descent), m.Sample, m.Expansion.Rows, m.Progress.clone())
	if err != nil {
		return nil, err
	}
	return machine, nil
}

// Check implements [model.Checker].
func (m *Model) Check() error {
	settings, ok := m.Settings.(descent)
	if !ok || m.Expansion == nil || m.Expansion.Check() != nil || m.Sample.Check() != nil || settings.Check() != nil {
		return errDamaged
	}
	p, r, outputs, length := m.Progress, settings.rule(), max(1, len(m.Classes)), m.Expansion.Rows.Len()
	if isLinear(r.kernel) {
		length = m.Expansion.Rows.X.Width()
	}
	if kernel.Check(r.kernel) != nil || (len(m.Classes) > 0) != (r.loss == Hinge) || len(p.Classes) != len(m.Classes) ||
		len(p.Bias) != outputs || len(p.Coefficients) != outputs || !(p.Scale > 0) || p.Guard.damaged() || !simd.Finite(p.Bias) ||
		slices.ContainsFunc(p.Coefficients, func(list []float64) bool { return len(list) != length || !simd.Finite(list) }) {
		return errDamaged
	}
	if outputs == 2 {
		outputs = 1
	}
	if m.Expansion.Outputs() != outputs {
		return errDamaged
	}
	return nil
}

// Estimator implements [model.Model].
func (m *Model) Estimator() model.Estimator { return m.Settings }

// Support returns the rows that were kept, their coefficients and the kernel.
func (m *Model) Support() *model.Expansion { return m.Expansion }

// WithSupport returns the model with an expansion over other rows, and a Progress to match. Package reduce uses it.
func (m *Model) WithSupport(e *model.Expansion) model.Model {
	changed := *m
	if changed.Expansion = e; isLinear(e.Kernel) { // Progress has weights, whatever the rows
		return &changed
	}
	p := &changed.Progress
	p.Coefficients, p.Scale, p.Next = make([][]float64, len(p.Bias)), 1, 0
	for k := range p.Coefficients {
		output := k
		if m.Classes != nil { // of two classes, the later one has the only output
			output = slices.Index(m.Classes, p.Classes[k]) - (len(m.Classes) - e.Outputs())
		}
		if p.Coefficients[k] = make([]float64, e.Rows.Len()); output >= 0 {
			e.Coefficients.Row(output).AddTo(p.Coefficients[k], 1)
		}
	}
	return &changed
}

// Summary implements [model.Model].
func (m *Model) Summary() model.Summary {
	s := model.Summary{Rows: m.Progress.Rows, Input: m.Sample.Schema(), Classes: m.Classes, Learning: new(m.Progress.Learning)}
	if !isLinear(m.Expansion.Kernel) {
		s.SupportVectors = m.Expansion.Rows.Len()
	}
	return s
}

// Predict implements [model.Model]. It gives Value, or Score and Novel, or
// Class with Score for two classes and ClassScores for more.
func (m *Model) Predict(ctx context.Context, d *data.Set, _ ...model.Extra) (*model.Prediction, error) {
	return m.Expansion.Read(ctx, d, m.read)
}

// ForRows implements [model.RowModel].
func (m *Model) ForRows(...model.Extra) model.RowFunc { return m.Expansion.ReadRows(m.read) }

func (m *Model) read(p *model.Prediction, values []float64) {
	switch p.Classes = m.Classes; m.Settings.Task() {
	case model.Regression:
		p.Value = values
	case model.Novelty:
		flagNegative(p, values)
	default:
		multiclass.Label(p, values)
	}
}

func flagNegative(p *model.Prediction, scores []float64) {
	p.Score, p.Novel = scores, model.Reuse(p.Novel, len(scores))
	for i, score := range scores {
		p.Novel[i] = score < 0
	}
}

// matrixOf copies lists of one length into a matrix.
func matrixOf(rows [][]float64) *data.Matrix {
	m, _ := data.NewDense(len(rows), len(rows[0]), slices.Concat(rows...)) // the shape is right by construction
	return m
}
