package gp

import (
	"context"
	"errors"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/gram"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
)

// settings are those that regression and classification share.
type settings struct {
	inducing       int
	mustBeExact    bool
	bounds, priors map[string][]float64
	restarts       *int
	seed           uint64
}

// mostRestarts is far above the number that still finds anything new.
const mostRestarts = 1000

func (s settings) check() error {
	switch {
	case s.inducing < 0:
		return data.Invalid("inducing is %d; it must be at least 1", s.inducing)
	case s.inducing > 0 && s.mustBeExact:
		return data.Invalid("inducing makes the process sparse, and exact rules that out; give one of them")
	case s.restarts != nil && (*s.restarts < 0 || *s.restarts > mostRestarts):
		return data.Invalid("restarts is %d; it must be from 0 to %d", *s.restarts, mostRestarts)
	}
	return nil
}

// A prior is a process before it has seen any target.
type prior struct {
	// kernel is the user's. The terms of mean are added to it, and have nothing to learn.
	kernel kernel.Kernel
	mean   []kernel.Kernel
	// noise is the variance that is common to all rows. A classifier has none.
	noise float64
}

// covariance returns the whole kernel.
func (p prior) covariance() kernel.Kernel {
	if len(p.mean) == 0 {
		return p.kernel
	}
	return kernel.Sum{Terms: append([]kernel.Kernel{p.kernel}, p.mean...)}
}

// with returns the prior at other values: the kernel's parameters, and then the noise.
func (p prior) with(values []float64) prior {
	return prior{kernel.With(p.kernel, values), p.mean, values[len(values)-1]}
}

// fill sets out to the covariance of the rows of d, with its diagonal raised by a share of itself.
func (p prior) fill(ctx context.Context, out *linalg.Symmetric, d *data.Set, share float64) error {
	basis, err := gram.NewBasis(p.covariance(), d)
	if err != nil {
		return err
	}
	if err := basis.Fill(ctx, out); err != nil {
		return err
	}
	scaleDiagonal(out, 1+share)
	return nil
}

func scaleDiagonal(s *linalg.Symmetric, factor float64) {
	for i, entry := range s.Diagonal() {
		s.Set(i, i, entry*factor)
	}
}

// An evidence is the log marginal likelihood of some rows, or an approximation, as a function of the prior.
type evidence interface {
	value(ctx context.Context, p prior) (float64, error)
	// gradient is that of the latest value, in the order of [prior.with]. It may be called once for each.
	gradient(ctx context.Context) ([]float64, error)
}

// A likelihood ties the targets to the process.
type likelihood interface {
	exact(rows *data.Set) evidence
	sparse(rows, inducing *data.Set) evidence
	// resolution is the variance of the function that a single row can just show.
	resolution(p prior) float64
}

// A training is a fit in progress.
type training struct {
	// learnedFrom has the rows that the parameters were last fitted to.
	learnedFrom *data.Set
	settings
	likelihood
	cost
	rows *data.Set
	// Where rows is a sample of shards, total counts all of theirs, and order lists the sample as it was drawn.
	total int
	order []int
	prior prior
	// parameters are in the order of [prior.with].
	parameters []kernel.Parameter
	// guessed lists the positions of those whose start is a good guess, and so the median of a prior.
	guessed []int
	// stalled says that the search ran out of steps.
	stalled bool
}

func (t *training) allRows() int { return max(t.total, t.rows.Len()) }

// trainingRows returns the rows of d that count, or the first fault in them.
func trainingRows(d *data.Set) (*data.Set, error) {
	d, err := d.ForTraining(true)
	if err != nil {
		return nil, err
	}
	return d, d.CheckFinite()
}

// start resolves k such that it explains the given variance.
func (t *training) start(k kernel.Kernel, variance float64, noise kernel.Parameter) (err error) {
	if kernel.Has[kernel.Precomputed](k) {
		return data.Invalid("a Gaussian process needs the kernel's value between each new row and itself, which a precomputed matrix lacks")
	}
	t.prior.kernel, t.parameters, err = kernel.Start(k, t.rows, variance)
	t.prior.noise, t.parameters = noise.Value, append(t.parameters, noise)
	return errors.Join(err, t.check())
}

// settle learns what is left out of the prior, and returns the inducing rows, or none for an exact fit.
func (t *training) settle(ctx context.Context) ([]int, error) {
	most, err := t.plan(ctx)
	if err != nil {
		return nil, err
	}
	s, err := newSearch(t)
	if err != nil {
		return nil, err
	}
	if err := s.learn(ctx); err != nil {
		return nil, err
	}
	if most == 0 {
		if t.guessed != nil {
			t.prior.kernel = withoutIdle(t.prior.kernel, t.prior.noise)
		}
		return nil, nil
	}
	if t.inducing == 0 {
		if err := t.chooseInducing(ctx, most); err != nil {
			return nil, err
		}
	}
	if err := s.refine(ctx); err != nil {
		return nil, err
	}
	return t.inducingRows(ctx)
}

// finish completes a model's shared part, given the rows that its mean is a sum over.
func (t *training) finish(p *Posterior, support []int, coefficients, bias []float64) (err error) {
	if support == nil {
		support = data.Positions[int](0, t.rows.Len())
	}
	k := t.prior.covariance()
	p.Mean = &model.Expansion{Kernel: k, Rows: model.SupportRows(t.rows, support, k), Bias: bias}
	if p.Mean.Coefficients, err = data.NewDense(len(bias), len(support), coefficients); err != nil {
		return err
	}
	if p.Precision == nil {
		p.Mean.Rows.Weights, p.Mean.Rows.Variances = slices.Clone(t.rows.Weights), slices.Clone(t.rows.Variances)
	} else {
		p.Evidence.Inducing = len(support)
	}
	p.Rows, p.Input, p.Evidence.Converged = t.allRows(), t.rows.Schema(), !t.stalled
	p.Evidence.Relevance = relevance(t.parameters, t.rows)
	return p.Mean.Check()
}
