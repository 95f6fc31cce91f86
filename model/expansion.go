package model

import (
	"context"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/gram"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/kernel"
)

// An Expansion is the function f(x) = Σ αᵢ·k(x, xᵢ) + b, for one or more
// outputs over shared rows xᵢ. It must not be changed or copied after its first use.
type Expansion struct {
	Kernel kernel.Kernel `json:"kernel"`
	// Rows holds the support rows. Their IDs are their positions in the training data.
	Rows *data.Set `json:"rows"`
	// Coefficients has a row of α per output, and a column per support row.
	Coefficients *data.Matrix `json:"coefficients"`
	// Bias has b for each output.
	Bias []float64 `json:"bias"`
	// Tolerance is the rounding error allowed in an output, which lets the
	// engine use float32 where that is well within it. Zero means float64.
	Tolerance float64 `json:"tolerance,omitempty"`

	once sync.Once
	sums *gram.Sums
	err  error
}

// An Expander is a model that predicts by an [Expansion]. [As] finds it inside any wrappers.
type Expander interface {
	Model
	// Support returns the expansion, whose rows are as the model takes them after any preparation.
	Support() *Expansion
}

// SupportRows returns a copy of what an expansion with kernel k needs of some rows of d.
func SupportRows(d *data.Set, support []int, k kernel.Kernel) *data.Set {
	rows := SupportView(d, support, k)
	rows.X = rows.X.Compact()
	return rows
}

// SupportView is [SupportRows] with the numbers shared, for a model that is soon dropped.
func SupportView(d *data.Set, support []int, k kernel.Kernel) *data.Set {
	s := d.Subset(support)
	rows := &data.Set{X: s.X, Columns: slices.Clone(s.Columns), Numbering: s.Numbering, Text: s.Text, Target: s.Target, IDs: s.IDs}
	if _, byID := k.(kernel.Precomputed); byID {
		rows.X = data.Zeros(len(support), s.X.Width())
	}
	return rows
}

// Check implements [Checker]. It also encodes the rows, so that a loaded model's first prediction is as quick as the rest.
func (e *Expansion) Check() error {
	e.once.Do(func() {
		if e.err = e.checkFields(); e.err == nil {
			e.sums, e.err = gram.NewSums(e.Kernel, e.Rows, e.Coefficients, e.Tolerance)
		}
	})
	return e.err
}

func (e *Expansion) checkFields() error {
	if err := e.Rows.Check(); err != nil {
		return err
	}
	if err := kernel.Check(e.Kernel); err != nil {
		return err
	}
	if e.Coefficients == nil || e.Coefficients.Len() != len(e.Bias) || e.Coefficients.Width() != e.Rows.Len() {
		return data.Invalid("an expansion needs a coefficient for each output and support row, and a bias for each output")
	}
	if _, _, values := e.Coefficients.Arrays(); !simd.Finite(values) || !simd.Finite(e.Bias) {
		return data.Invalid("the expansion's coefficients are not finite")
	}
	return e.Rows.CheckFinite()
}

// Outputs returns the number of outputs.
func (e *Expansion) Outputs() int { return len(e.Bias) }

// Evaluate returns the outputs at each row of d, one row after another.
func (e *Expansion) Evaluate(ctx context.Context, d *data.Set) ([]float64, error) {
	if err := d.Check(); err != nil {
		return nil, err
	}
	outputs := e.Outputs()
	values := make([]float64, d.Len()*outputs)
	err := e.Each(ctx, d, func(b gram.Batch) {
		for k := range outputs {
			for r, f := range b.Output(k) {
				values[b.Rows[r]*outputs+k] = f
			}
		}
	})
	if err != nil {
		return nil, err
	}
	return values, nil
}

// Each calls visit with the outputs at all rows of d, a batch at a time, from
// several goroutines at once. Its memory does not grow with the outputs times the rows.
func (e *Expansion) Each(ctx context.Context, d *data.Set, visit func(gram.Batch)) error {
	if err := e.Check(); err != nil {
		return err
	}
	d, err := e.Rows.Schema().Align(d)
	if err != nil {
		return err
	}
	if err := d.CheckFinite(); err != nil {
		return err
	}
	var overflowed atomic.Pointer[int]
	err = e.sums.Each(ctx, d, func(b gram.Batch) {
		for k, bias := range e.Bias {
			output := b.Output(k)
			for r := range output {
				if output[r] += bias; !(math.Abs(output[r]) <= math.MaxFloat64) {
					overflowed.Store(new(b.Rows[r]))
				}
			}
		}
		visit(b)
	})
	if row := overflowed.Load(); row != nil && err == nil {
		return data.Invalid("%s: the kernel is not finite at this row; its values may be too large", d.Place(*row))
	}
	return err
}

// LinearWeights returns w and b with f(x) = w·x + b, a row and a value per output.
// They are nil unless the kernel is [kernel.Linear], which may be rescaled.
func (e *Expansion) LinearWeights() (w *data.Matrix, b []float64, err error) {
	scaling, linear := kernel.AsLinear(e.Kernel)
	if !linear {
		return nil, nil, nil
	}
	x := e.Rows.X
	if scaling.Factor != nil {
		x = x.Affine(scaling.Origin, scaling.Factor)
	}
	if w, err = gram.Combine(e.Coefficients, x); err != nil {
		return nil, nil, err
	}
	b = slices.Clone(e.Bias)
	for k := range b {
		b[k] += scaling.Unscale(w.Row(k))
	}
	return w, b, nil
}
