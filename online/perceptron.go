package online

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
)

// Perceptron is Rosenblatt's classifier, with a kernel: at each row that it
// gets wrong, it adds y·k(x, ·) to f. If some f separates two classes by the
// margin γ, and no row is further than R from the origin, there are at most
// (R/γ)² such updates while the budget lasts (Novikoff, 1962). Where classes
// overlap it never settles; [NORMA] suits those better.
//
// With [kernel.Linear] it keeps one weight for each column, and needs no budget.
type Perceptron struct {
	Kernel kernel.Kernel `json:"kernel,omitempty"`
	// Budget is the most terms that are kept. It defaults to 2000. Merge is as in [NORMA].
	Budget int   `json:"budget,omitempty"`
	Merge  *bool `json:"merge,omitempty"`
	// Intercept, which defaults to true, gives f a bias.
	Intercept *bool `json:"intercept,omitempty"`
	// Passes is the most that Fit makes over the rows; it stops after one without an update.
	// It defaults to as many as make 200,000 rows, up to 1000.
	Passes int `json:"passes,omitempty"`
	// Ordered has Fit take the rows as they come, in place of shuffling them by Seed.
	Ordered bool   `json:"ordered,omitempty"`
	Seed    uint64 `json:"seed,omitempty"`
}

// Task implements [model.Estimator].
func (Perceptron) Task() model.Task { return model.Classification }

// Check implements [Estimator].
func (p Perceptron) Check() error {
	return cmp.Or(checkBudget("perceptron", p.Budget, 1), checkPasses("perceptron", p.Passes))
}

// Start implements [Estimator].
func (p Perceptron) Start(sample *data.Set) (Learner, error) { return learner(p.start(sample)) }

func (p Perceptron) start(d *data.Set) (*machine, error) {
	o, err := open(p, p.Kernel, unlessFalse(p.Intercept), d)
	if err != nil {
		return nil, err
	}
	if p.Kernel = o.kernel; !isLinear(o.kernel) {
		p.Budget = cmp.Or(p.Budget, 2000)
	}
	return o.machine(p, 0, 0)
}

func (p Perceptron) rule() rule {
	r := rule{loss: Hinge, rate: 1, kernel: p.Kernel, budget: p.Budget, merge: unlessFalse(p.Merge)}
	if unlessFalse(p.Intercept) {
		r.biasShare = 1
	}
	return r
}

// Fit passes over d until it separates the classes, or the passes are used up.
// The model's summary has the number of updates and the margin.
func (p Perceptron) Fit(ctx context.Context, d *data.Set) (*Model, error) {
	m, d, err := startFit(p, p.start, d)
	if err != nil {
		return nil, err
	}
	p = m.settings.(Perceptron)
	p.Passes = cmp.Or(p.Passes, passesFor(d.Len(), 200_000, 1000))
	for pass, rows := range passes(ctx, d, p.Passes, p.Ordered, p.Seed) {
		updates := m.Updates
		if err := Pass(ctx, m, rows); err != nil {
			return nil, err
		}
		if m.Passes = pass + 1; m.Updates == updates {
			break
		}
	}
	margin, err := m.margin(ctx, d)
	if err != nil {
		return nil, err
	}
	m.settings, m.Rows, m.Margin = p, d.Len(), &margin
	return m.model(), nil
}

// Train implements [model.Estimator].
func (p Perceptron) Train(ctx context.Context, d *data.Set) (model.Model, error) {
	return model.Trained(p.Fit(ctx, d))
}

// margin returns the least distance from a row of d to a boundary, in the
// kernel's space with the constant column added. It is negative if a row is on the wrong side.
func (m *machine) margin(ctx context.Context, d *data.Set) (float64, error) {
	least, norm := math.Inf(1), 0.0
	for i := range d.Len() {
		if err := m.evaluateAt(ctx, d, i); err != nil {
			return 0, err
		}
		floats.Add(m.outputs, m.Bias)
		class := m.output[d.Target.Label(i)]
		least = min(least, m.outputs[class]-m.outputs[m.rival(class)])
	}
	for c, list := range m.Coefficients {
		if m.constant() > 0 {
			norm += m.Bias[c] * m.Bias[c] / m.constant()
		}
		if isLinear(m.kernel) {
			norm += simd.Dot(list, list)
		}
	}
	if t, ok := m.basis.(*terms); ok {
		for slot, row := range t.rows {
			if err := m.evaluateAt(ctx, row, 0); err != nil {
				return 0, err
			}
			for c, f := range m.outputs {
				norm += m.Coefficients[c][slot] * f
			}
		}
	}
	if !(norm > 0) {
		return 0, nil
	}
	// With two classes the outputs are ±f/2, so this is ‖f‖.
	return least / math.Sqrt(2*norm), nil
}

// evaluateAt sets the outputs at a row, without their biases, for a machine that does not decay.
func (m *machine) evaluateAt(ctx context.Context, d *data.Set, i int) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	_, err := m.basis.evaluate(m.outputs, m.Coefficients, d, i)
	return err
}
