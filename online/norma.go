package online

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
)

// NORMA is stochastic gradient descent on loss + ½λ‖f‖² in the kernel's space of
// functions (Kivinen, Smola and Williamson, 2004). At each row,
//
//	f ← (1 − ηλ)·f − η·loss′(f(x), y)·k(x, ·).
//
// Old rows fade, so it follows a target that drifts. A row costs one kernel
// value for each term, and as many again if it pushes a term out of the budget.
// With [kernel.Linear] it keeps one weight for each column, and needs no budget.
type NORMA struct {
	// Loss defaults to [Hinge].
	Loss Loss `json:"loss,omitempty"`
	// Budget is the most terms that are kept. It defaults to 500, or in Fit to 4000.
	// The oldest term makes room for a new one; [model.Learning] bounds the error from that.
	// In a Fit that shuffles and merges, it is the new one that goes.
	Budget int `json:"budget,omitempty"`
	// Merge, which defaults to true, projects a term that has to go onto the most similar one that stays.
	Merge *bool `json:"merge,omitempty"`
	// Nu adapts the margin ρ, the width ε or the threshold ρ so that, in the long run, this
	// share of the rows are margin errors. For [Novelty] it defaults to 0.05. For [Hinge] without it, ρ is 1.
	Nu float64 `json:"nu,omitempty"`
	// Epsilon is the width of [Tube] and [Huber], in the target's units, or with Nu its first value.
	// It defaults to a tenth of the target's standard deviation.
	Epsilon *float64 `json:"epsilon,omitempty"`
	// Rate is η, and Lambda is λ. Their defaults follow the sizes of the kernel and the target.
	Rate   float64       `json:"rate,omitempty"`
	Lambda *float64      `json:"lambda,omitempty"`
	Kernel kernel.Kernel `json:"kernel,omitempty"`
	// Intercept, which defaults to true, gives f a bias that does not decay. [Novelty] has none.
	Intercept *bool `json:"intercept,omitempty"`
	// Passes is the number that Fit makes over the rows.
	// It defaults to as many as make 50,000 rows, up to 20.
	Passes int `json:"passes,omitempty"`
	// Ordered has Fit take the rows as they come, in place of shuffling them by Seed.
	Ordered bool   `json:"ordered,omitempty"`
	Seed    uint64 `json:"seed,omitempty"`
}

// Task implements [model.Estimator].
func (n NORMA) Task() model.Task { return n.Loss.task() }

// Check implements [Estimator].
func (n NORMA) Check() error {
	finite := func(x *float64) bool { return x == nil || *x >= 0 && *x <= largest }
	hasWidth := n.Loss == Tube || n.Loss == Huber
	switch {
	case n.Loss != "" && !slices.Contains(Losses(), string(n.Loss)):
		return data.Invalid("norma: loss is %q; it must be one of %s", n.Loss, strings.Join(Losses(), ", "))
	case !(n.Nu >= 0 && n.Nu < 1):
		return data.Invalid("norma: nu is %v; it must be above 0 and below 1", n.Nu)
	case n.Nu != 0 && n.Loss == Squared:
		return data.Invalid("norma: the squared loss has no width for nu to adapt; use loss=%s", Huber)
	case n.Epsilon != nil && !hasWidth:
		return data.Invalid("norma: epsilon is for loss=%s and loss=%s", Tube, Huber)
	case !finite(n.Epsilon), !finite(&n.Rate), !finite(n.Lambda):
		return data.Invalid("norma: epsilon, rate and lambda must be finite, and not negative")
	case n.Nu != 0 && n.Epsilon != nil && *n.Epsilon == 0:
		return data.Invalid("norma: with nu, epsilon is the first width, and must be above 0")
	case n.Lambda != nil && n.Rate**n.Lambda >= 1:
		return data.Invalid("norma: rate times lambda is %v, so each row would erase all before it; it must be below 1", n.Rate**n.Lambda)
	}
	return cmp.Or(checkBudget("norma", n.Budget, 1), checkPasses("norma", n.Passes))
}

// Start implements [Estimator].
func (n NORMA) Start(sample *data.Set) (Learner, error) { return learner(n.start(sample)) }

// The steps are for a kernel and a target of size 1. They were chosen on the shuttle, spam, letter, kin40k and elevators data.
const (
	marginStep  = 1.0
	squaredStep = 0.4
	signStep    = 0.2
	// biasShare slows the bias. At the full rate, each step would shake the scores of all rows.
	biasShare = 1.0 / 16
	// fitBudget is the default budget of Fit, which has no stream to keep up with.
	fitBudget = 4000
	// slowDecay is the default ηλ where ν does not call for more.
	slowDecay = 1e-5
	// budgetFade is the default number of factors e by which a term of a ν machine fades before the budget takes it.
	budgetFade = 2
)

func (n NORMA) start(d *data.Set) (*machine, error) {
	o, err := open(n, n.Kernel, n.Rate == 0 && n.rule().biasShare > 0, d)
	if err != nil {
		return nil, err
	}
	n.Loss, n.Kernel = cmp.Or(n.Loss, Hinge), o.kernel
	budget := cmp.Or(n.Budget, 500)
	if !isLinear(o.kernel) {
		n.Budget = budget
	}
	step, level, bias := marginStep, 0.0, 0.0
	switch {
	case n.Loss == Novelty:
		n.Nu = cmp.Or(n.Nu, 0.05)
	case n.Loss == Hinge && n.Nu == 0:
		level = 1
	case n.Loss != Hinge:
		if step, level, bias, err = n.startRegression(o.Set); err != nil {
			return nil, err
		}
	}
	decay := slowDecay
	if n.Nu != 0 && n.Task() != model.Regression {
		decay = min(budgetFade*n.Nu/float64(budget), 0.5)
	}
	guarded := n.Loss == Squared && n.Rate == 0
	n.Rate = cmp.Or(n.Rate, kernel.Tidy(step/o.unit))
	n.Lambda = cmp.Or(n.Lambda, new(kernel.Tidy(decay/n.Rate)))
	if err := n.Check(); err != nil {
		return nil, err
	}
	m, err := o.machine(n, level, bias)
	if err == nil && guarded {
		m.Guard = newGuard(o.Target.Values)
	}
	return m, err
}

// startRegression fills in Epsilon, and returns the default step, the first width and the first bias.
func (n *NORMA) startRegression(d *data.Set) (step, width, bias float64, _ error) {
	if d.Target.Labels != nil {
		return 0, 0, 0, errWords(d.Target)
	}
	mean, spread, _ := kernel.TargetMoments(d)
	if unlessFalse(n.Intercept) {
		bias = mean
	}
	if n.Loss == Squared {
		return squaredStep, 0, bias, nil
	}
	spread = cmp.Or(spread, math.Abs(mean), 1)
	n.Epsilon = cmp.Or(n.Epsilon, new(kernel.Tidy(spread/10)))
	return signStep * spread, *n.Epsilon, bias, nil
}

func (n NORMA) rule() rule {
	r := rule{
		loss: n.Loss, rate: n.Rate, lambda: *cmp.Or(n.Lambda, new(0.0)), nu: n.Nu,
		kernel: n.Kernel, budget: n.Budget, merge: unlessFalse(n.Merge),
	}
	if unlessFalse(n.Intercept) && n.Loss != Novelty {
		r.biasShare = biasShare
	}
	return r
}

// Fit passes over d. If the rows are shuffled, it lowers the rate towards 0 on the way.
func (n NORMA) Fit(ctx context.Context, d *data.Set) (*Model, error) {
	if !isLinear(n.Kernel) {
		n.Budget = cmp.Or(n.Budget, fitBudget)
	}
	f, err := startFit(n, n.start, d, n.Ordered)
	if err == nil && f.Guard != nil {
		err = f.rows.CheckTame("rate")
	}
	if err != nil {
		return nil, err
	}
	n, rows := f.settings.(NORMA), f.rows.Len()
	n.Passes = cmp.Or(n.Passes, passesFor(rows, 50_000, 20))
	const stages = 10
	for pass, order := range f.orders(ctx, n.Passes, n.Ordered, n.Seed) {
		for stage := range stages {
			// Cooling takes the noise out of the last steps. But where the budget leaves only those, they must not be faint.
			if f.rate = n.Rate; !n.Ordered && !f.forgets() {
				f.rate *= 1 - float64(pass*stages+stage)/float64(n.Passes*stages)
			}
			if err := f.pass(ctx, order[stage*rows/stages:(stage+1)*rows/stages]); err != nil {
				return nil, err
			}
		}
	}
	if n.Loss == Novelty && n.Passes > 1 {
		if err := f.allowForOwnTerms(ctx); err != nil {
			return nil, err
		}
	}
	f.settings, f.Rows, f.Passes = n, rows, n.Passes
	m := f.model()
	if !f.proven && n.Task() == model.Regression {
		if err := f.Drift.check(ctx, m, f.rows); err != nil {
			return nil, err
		}
	}
	return m, nil
}

// Train implements [model.Estimator].
func (n NORMA) Train(ctx context.Context, d *data.Set) (model.Model, error) {
	return model.Trained(n.Fit(ctx, d))
}
