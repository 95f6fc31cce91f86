package gp

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/gram"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/model"
)

// A Posterior is what a [Regressor] and a [Classifier] have in common.
//
// A model file does not hold an exact process's factor, which would take 4·n²
// bytes. A loaded model computes it again, with the same bits, in [model.Warm] or on first use.
type Posterior struct {
	// Mean is the posterior mean, over the training rows or the inducing rows. Evaluating
	// it alone takes n operations a row, where a variance takes n².
	Mean *model.Expansion `json:"mean"`
	// Precision is set in a sparse process. It has, for each output, the lower
	// triangle of the precision of the whitened inducing values, one row after another.
	Precision [][]float64 `json:"precision,omitempty"`
	// Rows and Input describe the training data.
	Rows     int            `json:"rows"`
	Input    data.Schema    `json:"input"`
	Evidence model.Evidence `json:"evidence"`

	mutex   sync.Mutex
	factors *factors
}

// factors is what variances are computed from.
type factors struct {
	basis *gram.Basis
	// Only an exact process of more than two classes has coupled in place of independent.
	independent
	coupled *softmax
}

// Support returns Mean.
func (p *Posterior) Support() *model.Expansion { return p.Mean }

// Summary implements [model.Model].
func (p *Posterior) Summary() model.Summary {
	return model.Summary{Rows: p.Rows, Input: p.Input, Evidence: new(p.Evidence)}
}

func (p *Posterior) check(outputs int) error {
	if p.Mean == nil || p.Mean.Check() != nil || p.Mean.Outputs() != outputs || p.Mean.Rows.Len() == 0 {
		return data.Invalid("a Gaussian process needs a mean with %d outputs", outputs)
	}
	m := p.Mean.Rows.Len()
	damaged := func(packed []float64) bool { return len(packed) != m*(m+1)/2 || !simd.Finite(packed) }
	if p.Precision != nil && (len(p.Precision) != outputs || slices.ContainsFunc(p.Precision, damaged)) || !(p.Evidence.Jitter >= 0) {
		return data.Invalid("a sparse process needs a precision for each output and pair of inducing rows, and a jitter cannot be negative")
	}
	return nil
}

// load returns the factors. A loaded model has yet to compute them: exact does that in some matrices, unless the process is sparse.
func (p *Posterior) load(ctx context.Context, matrices int64, exact func() (*factors, error)) (f *factors, err error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.factors != nil {
		return p.factors, nil
	}
	n, compute := p.Mean.Rows.Len(), exact
	if p.Precision != nil {
		matrices, compute = 1+2*int64(len(p.Precision)), func() (*factors, error) { return p.sparseFactors(ctx) }
	}
	if err := afford(ctx, matrices*linalg.SymmetricBytes(n), fmt.Sprintf("this process, which keeps %d rows,", n), "fit it with fewer inducing rows"); err != nil {
		return nil, err
	}
	if f, err = compute(); err != nil {
		return nil, gram.ExplainPivot(err, p.Mean.Rows)
	}
	return f, p.keep(f)
}

// keep completes the factors and stores them.
func (p *Posterior) keep(f *factors) (err error) {
	if f.basis, err = gram.NewBasis(p.Mean.Kernel, p.Mean.Rows); err == nil {
		p.factors = f
	}
	return err
}

func (p *Posterior) sparseFactors(ctx context.Context) (*factors, error) {
	mapping := features{inducing: p.Mean.Rows}
	if err := mapping.reset(ctx, prior{kernel: p.Mean.Kernel}, 0); err != nil {
		return nil, err
	}
	f := &factors{independent: independent{root: mapping.root}}
	for _, packed := range p.Precision {
		root, err := factorPacked(ctx, packed, mapping.inducing.Len())
		if err != nil {
			return nil, err
		}
		f.weights = append(f.weights, root)
	}
	return f, nil
}

// setSparse stores the beliefs of a sparse process, and returns its factors and the coefficients of its mean.
func (p *Posterior) setSparse(mapping *features, beliefs []*belief) (f *factors, coefficients []float64) {
	f = &factors{independent: independent{root: mapping.root}}
	for _, b := range beliefs {
		p.Precision, f.weights = append(p.Precision, b.precision.Packed()), append(f.weights, b.root)
		coefficients = append(coefficients, mapping.root.Backward(b.mean)...)
	}
	p.Evidence.Jitter = mapping.jitter
	return f, coefficients
}

// eachCross visits the rows of d a block at a time, with their prior variances and their covariances with the kept rows.
func (p *Posterior) eachCross(ctx context.Context, f *factors, d *data.Set, visit func(first int, prior []float64, cross *linalg.Dense) error) error {
	d, err := p.Mean.Rows.Schema().Align(d)
	if err != nil {
		return err
	}
	var room block
	return eachBlock(ctx, "predicting", d, f.basis.Len(), func(first int, rows *data.Set) error {
		prior, err := gram.Diagonal(p.Mean.Kernel, rows)
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(prior, func(v float64) bool { return !(v >= 0 && v < math.Inf(1)) }); i >= 0 {
			return gram.ExplainPivot(&linalg.PivotError{Index: i, Value: prior[i]}, rows)
		}
		cross := room.of(rows.Len(), f.basis.Len())
		if err := f.basis.Cross(ctx, cross, rows); err != nil {
			return err
		}
		return visit(first, prior, cross)
	})
}
