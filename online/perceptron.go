package online

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
)

// Perceptron is Rosenblatt's classifier, with a kernel: at each row that it
// gets wrong, it adds y·k(x, ·) to f. If some f separates two classes by the
// margin γ, and no row is further than R from the origin, there are at most
// (R/γ)² such updates while the budget lasts (Novikoff, 1962). Where classes
// overlap it never settles, and Fit takes its average.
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

// Fit passes over d until it separates the classes. If the passes are used up first, the model is
// the average of f over all steps. Its summary has the number of updates and the margin.
func (p Perceptron) Fit(ctx context.Context, d *data.Set) (*Model, error) {
	f, err := startFit(p, p.start, d, p.Ordered)
	if err != nil {
		return nil, err
	}
	p = f.settings.(Perceptron)
	p.Passes = cmp.Or(p.Passes, passesFor(f.rows.Len(), 200_000, 1000))
	f.average = &average{Progress: f.clone(), length: float64(p.Passes) * float64(f.rows.Len())}
	separated := false
	for pass, order := range f.orders(ctx, p.Passes, p.Ordered, p.Seed) {
		updates := f.Updates
		if err := f.pass(ctx, order); err != nil {
			return nil, err
		}
		if f.Passes, separated = pass+1, f.Updates == updates; separated {
			break
		}
	}
	if !separated && !f.forgets() {
		f.Coefficients, f.Bias, f.Truncation = f.average.Coefficients, f.average.Bias, f.average.Truncation
	}
	f.settings, f.Rows = p, f.rows.Len()
	m := f.model()
	margin, err := f.margin(ctx, m)
	if err != nil {
		return nil, err
	}
	m.Progress.Margin = &margin
	return m, nil
}

// An average is the mean of a machine's f over a run of known length (Freund and Schapire, 1999).
// That is the sum of its steps, each times the share of the run that it lasts.
type average struct {
	Progress
	length float64
}

// follow takes the steps that m has just taken, and overwrites them.
func (a *average) follow(m *machine, at place) {
	floats.Scale(1-float64(m.Rows-1)/a.length, m.steps)
	floats.AddScaled(a.Bias, m.constant(), m.steps)
	a.Truncation += m.basis.add(a.Coefficients, m.steps, at)
}

// Train implements [model.Estimator].
func (p Perceptron) Train(ctx context.Context, d *data.Set) (model.Model, error) {
	return model.Trained(p.Fit(ctx, d))
}

// margin returns the least distance from a row to a boundary of the fitted model, in the
// kernel's space with the constant column added. It is negative if a row is on the wrong side.
func (f fitting) margin(ctx context.Context, m *Model) (float64, error) {
	scores, err := m.Expansion.Evaluate(job.Quiet(ctx), f.rows)
	if err != nil {
		return 0, err
	}
	least, outputs := math.Inf(1), make([]int, len(m.Classes))
	for k, class := range m.Classes {
		outputs[k] = f.output[class]
	}
	for i, class := range f.class {
		f.outputs[outputs[0]] = 0 // two classes have one score, which is the later one's lead
		for k, score := range scores[i*m.Expansion.Outputs():][:m.Expansion.Outputs()] {
			f.outputs[outputs[len(outputs)-m.Expansion.Outputs()+k]] = score
		}
		least = min(least, f.outputs[class]-f.outputs[f.rival(class)])
	}
	squares, err := f.squaredNorms(ctx)
	if !(squares > 0) {
		return 0, err
	}
	// With two classes the outputs are ±f/2, so this is ‖f‖.
	return least / math.Sqrt(2*squares), err
}

// squaredNorms returns the sum of those of the outputs, for a machine that does not decay.
func (m *machine) squaredNorms(ctx context.Context) (sum float64, _ error) {
	if m.constant() > 0 {
		sum = simd.Dot(m.Bias, m.Bias) / m.constant()
	}
	t, ok := m.basis.(*terms)
	if !ok {
		for _, weights := range m.Coefficients {
			sum += simd.Dot(weights, weights)
		}
		return sum, nil
	}
	for slot, row := range t.rows {
		if _, err := t.evaluate(m.outputs, m.Coefficients, row, 0); err != nil || ctx.Err() != nil {
			return 0, cmp.Or(err, ctx.Err())
		}
		for c, f := range m.outputs {
			sum += m.Coefficients[c][slot] * f
		}
	}
	return sum, nil
}
