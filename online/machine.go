package online

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/mercer"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/multiclass"
)

// A rule is one step of gradient descent: f ← (1 − rate·lambda)·f − rate·loss′·k(x, ·).
type rule struct {
	loss             Loss
	rate, lambda, nu float64
	kernel           kernel.Kernel
	budget           int
	merge            bool
	// biasShare is the rate of the bias over that of a usual term, or 0 for no bias.
	biasShare float64
}

// A descent is the complete settings of a [Perceptron] or a [NORMA].
type descent interface {
	Estimator
	rule() rule
}

// Progress is what changes as a [Perceptron] or a [NORMA] learns. Output c is
// Scale·Σ Coefficients[c][i]·k(xᵢ, ·) + Bias[c], so decay changes one number.
type Progress struct {
	// Classes has the class of each output, in the order in which they first came.
	Classes []string `json:"classes,omitempty"`
	// Coefficients has a value for each term or, with the linear kernel, for each column.
	Coefficients [][]float64 `json:"coefficients"`
	Scale        float64     `json:"scale"`
	Bias         []float64   `json:"bias"`
	// Next is the slot that the next term takes.
	Next int `json:"next"`
	// Unit is the usual k(x, x).
	Unit float64 `json:"unit"`
	// Rows counts the rows that were learned from.
	Rows int `json:"rows"`
	// Drift is followed by a regression whose kernel may not be a Mercer kernel.
	Drift Drift `json:"drift,omitzero"`
	// Guard is kept with the squared loss, unless the rate was written.
	Guard *Guard `json:"guard,omitempty"`
	model.Learning
}

func (p Progress) clone() Progress {
	p.Classes, p.Bias, p.Coefficients = slices.Clone(p.Classes), slices.Clone(p.Bias), slices.Clone(p.Coefficients)
	for c, list := range p.Coefficients {
		p.Coefficients[c] = slices.Clone(list)
	}
	p.Guard = p.Guard.clone()
	return p
}

// A machine is the learner of [Perceptron] and [NORMA].
type machine struct {
	rule
	Progress
	settings descent
	sample   *data.Set
	basis    basis
	output   map[string]int // of each class
	proven   bool           // that the kernel is a Mercer kernel
	first    string         // the class that sorts first
	// outputs and steps have a value for each output, at the current row.
	outputs, steps []float64
	self           float64  // k(x, x) there
	average        *average // in a perceptron's fit only
}

// newMachine returns a machine whose terms have the given rows.
func newMachine(settings descent, sample, rows *data.Set, p Progress) (*machine, error) {
	m := &machine{rule: settings.rule(), Progress: p, settings: settings, sample: sample, output: map[string]int{}}
	m.outputs, m.steps = make([]float64, len(p.Bias)), make([]float64, len(p.Bias))
	for c, class := range p.Classes {
		m.output[class] = c
	}
	m.proven = mercer.Known(m.kernel)
	m.findFirst()
	if scaling, linear := kernel.AsLinear(m.kernel); linear {
		m.basis = newColumns(scaling)
		return m, nil
	}
	r, err := newRing(m.kernel, sample, rows, m.budget, p.Next)
	if err == nil {
		m.basis, err = newTerms(r, m.merge)
	}
	return m, err
}

func isLinear(k kernel.Kernel) bool {
	_, linear := kernel.AsLinear(k)
	return linear
}

// Learn implements [Learner].
func (m *machine) Learn(ctx context.Context, d *data.Set) ([]Answer, error) {
	if d != nil && d.Target != nil && d.Target.Labels != nil && m.loss.task() == model.Regression {
		return nil, errWords(d.Target)
	}
	return each(ctx, m.sample.Schema(), d, m.step)
}

func errWords(t *data.Target) error {
	return data.Invalid("the target %s holds words, and regression needs numbers; to predict a class, use loss=%s", t.Name, Hinge)
}

func (m *machine) step(d *data.Set, i int) (a Answer, err error) {
	if err := m.evaluate(d, i); err != nil {
		return a, err
	}
	a, class := m.answer(), 0
	switch {
	case d.Weight(i) == 0, m.loss != Novelty && (d.Target == nil || d.Target.Missing(i)):
		return a, nil
	case m.loss == Hinge:
		class, err = m.outputOf(d, i)
	case m.Guard != nil:
		err = m.Guard.admit(d, i, a.Value)
	}
	if err != nil {
		return a, err
	}
	return a, m.learn(d, i, class)
}

// evaluate sets the outputs and self at row i of d.
func (m *machine) evaluate(d *data.Set, i int) (err error) {
	if m.self, err = m.basis.evaluate(m.outputs, m.Coefficients, d, i); err != nil {
		return err
	}
	size := math.Abs(m.self)
	for c, sum := range m.outputs {
		m.outputs[c] = m.Scale*sum + m.Bias[c]
		size += math.Abs(m.outputs[c])
	}
	if !(size <= largest*largest) {
		return data.Invalid("%s: the kernel is not finite at this row; its values may be too large", d.Place(i))
	}
	return nil
}

// learn takes the step for the row that was last evaluated. A classifier needs the output of its class.
func (m *machine) learn(d *data.Set, i, class int) error {
	clear(m.steps)
	switch rate := m.rate * d.Weight(i); m.loss {
	case Hinge:
		m.classify(class, rate)
	case Novelty:
		m.enclose(rate)
	default:
		y := d.Target.Values[i]
		if !m.proven && m.Drift.diverges(y, m.outputs[0]) {
			return data.Invalid("%s: %w", d.Place(i), errDiverged)
		}
		m.regress(m.residual(y, m.outputs[0]), rate)
	}
	m.descend(d, i)
	m.Radius = max(m.Radius, math.Sqrt(max(0, m.self)+m.constant()))
	return nil
}

// residual returns the error to learn from. Where a far cell may have thrown the prediction, it is at most that of knowing nothing.
func (m *machine) residual(y, prediction float64) float64 {
	if b, linear := m.basis.(*columns); linear && b.far {
		most := math.Abs(y - m.Drift.Start)
		return min(max(y-prediction, -most), most)
	}
	return y - prediction
}

// constant returns the squared size of the constant column whose weight is the bias.
func (m *machine) constant() float64 {
	return m.biasShare * m.Unit
}

func (m *machine) answer() Answer {
	switch f := m.outputs; m.loss {
	case Novelty:
		return Answer{Ready: true, Score: f[0] - m.Level, Novel: f[0] < m.Level}
	case Hinge:
		best := multiclass.Best(f)
		rival := m.rival(best)
		a := Answer{Ready: true, Label: m.Classes[best], Score: f[best] - f[rival]}
		if len(f) == 2 && a.Label == m.first {
			a.Score = 0 - a.Score
		}
		return a
	default:
		return Answer{Ready: true, Value: f[0]}
	}
}

// leastScale is the Scale at which it is multiplied into the coefficients, long before either could overflow.
const leastScale = 1e-30

// descend decays f, and adds the steps at row i of d.
func (m *machine) descend(d *data.Set, i int) {
	decay := 1 - m.rate*m.lambda
	m.Rows++
	m.Scale, m.Truncation = m.Scale*decay, m.Truncation*decay
	if m.Scale < leastScale {
		for _, list := range m.Coefficients {
			for k, α := range list {
				if list[k] = α * m.Scale; math.Abs(list[k]) < 1/(largest*largest) { // subnormal numbers are slow
					list[k] = 0
				}
			}
		}
		m.Scale = 1
	}
	if !slices.ContainsFunc(m.steps, func(step float64) bool { return step != 0 }) {
		return
	}
	m.Updates, m.Margin = m.Updates+1, nil
	floats.AddScaled(m.Bias, m.constant(), m.steps)
	floats.Scale(1/m.Scale, m.steps)
	place := m.basis.admit(d, i)
	m.Truncation += m.Scale * m.basis.add(m.Coefficients, m.steps, place)
	if m.average != nil {
		m.average.follow(m, place)
	}
}
