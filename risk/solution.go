package risk

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/gram"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
)

// A Solution is what all models of this package have.
type Solution struct {
	// Settings is the estimator with nothing left out.
	Settings model.Estimator `json:"settings"`
	// Expansion has an output per target, or per class where there are more than two.
	// For the linear kernel its rows are the weights of each output.
	Expansion *model.Expansion `json:"expansion"`
	// Rows is the number of training rows, and Input their columns.
	Rows  int         `json:"rows"`
	Input data.Schema `json:"input"`
	// Optimum has the regularised risk, an estimate of its distance from the
	// least, and the number of Newton's steps. A [Centroid] has none.
	Optimum *model.Optimum `json:"optimum,omitempty"`
}

// Estimator implements [model.Model].
func (s *Solution) Estimator() model.Estimator { return s.Settings }

// Summary implements [model.Model].
func (s *Solution) Summary() model.Summary {
	summary := model.Summary{Rows: s.Rows, Input: s.Input, Optimum: s.Optimum}
	if e := s.Expansion; e != nil {
		if _, linear := e.Kernel.(kernel.Linear); !linear {
			summary.SupportVectors = e.Rows.Len()
		}
	}
	return summary
}

// Support returns the support rows, their coefficients and the kernel.
func (s *Solution) Support() *model.Expansion { return s.Expansion }

func (s *Solution) check(outputs int) error {
	if s.Settings == nil || s.Expansion == nil || s.Expansion.Outputs() != outputs {
		return data.Invalid("this model needs its settings, and an expansion with %d outputs", outputs)
	}
	return nil
}

// A Regressor is a fitted [Ridge], [Huber] or [Smooth].
type Regressor struct{ Solution }

func regressor(s Solution, err error) (*Regressor, error) {
	if err != nil {
		return nil, err
	}
	return &Regressor{s}, nil
}

// Check implements [model.Checker].
func (r *Regressor) Check() error { return r.check(max(1, len(r.Input.Targets))) }

// Predict implements [model.Model]. It gives Value.
func (r *Regressor) Predict(ctx context.Context, d *data.Set, _ ...model.Extra) (*model.Prediction, error) {
	return r.Expansion.Read(ctx, d, r.read)
}

// ForRows implements [model.RowModel].
func (r *Regressor) ForRows(...model.Extra) model.RowFunc { return r.Expansion.ReadRows(r.read) }

func (r *Regressor) read(p *model.Prediction, values []float64) {
	p.Targets, p.Value = r.Input.Targets, values
}

func (t *training) expansionOf(f terms) (*model.Expansion, error) {
	coefficients, err := data.NewDense(len(f.bias), len(f.coefficients)/len(f.bias), f.coefficients)
	if err != nil {
		return nil, err
	}
	return t.expansion(f.rows, coefficients, f.bias)
}

// expansion returns [terms] as a model holds them, apart from the caller's storage.
func (t *training) expansion(rows *data.Set, coefficients *data.Matrix, bias []float64) (e *model.Expansion, err error) {
	e = &model.Expansion{Kernel: t.kernel, Coefficients: coefficients, Bias: bias}
	switch {
	case t.isLinear():
		err = t.collapse(e, rows)
	case rows == nil: // the kernel is 0 on all rows
		e.Rows, e.Coefficients = model.SupportRows(t.WithTarget(nil), []int{0}, t.kernel), data.Zeros(len(bias), 1)
	default:
		e.Rows = model.SupportRows(rows.WithTarget(nil), data.Positions[int](0, rows.Len()), t.kernel)
	}
	if err != nil {
		return nil, err
	}
	if t.used != nil {
		e.Rows.X = e.Rows.X.Move(t.input.Width, func(j int) int { return t.used[j] })
	}
	return e, e.Check()
}

// collapse gives a linear expansion one row of weights per output. Its coefficients are those weights already if rows is nil.
func (t *training) collapse(e *model.Expansion, rows *data.Set) (err error) {
	weights, outputs := e.Coefficients, e.Outputs()
	if rows != nil {
		if weights, err = gram.Combine(weights, rows.X); err != nil {
			return err
		}
	}
	identity := make([]float64, outputs*outputs)
	for k := range outputs {
		identity[k*outputs+k] = 1
		if t.origin != nil {
			e.Bias[k] -= weights.RowDot(k, t.origin)
		}
	}
	e.Rows = &data.Set{X: weights, Columns: slices.Clone(t.Columns), Numbering: t.Numbering}
	e.Coefficients, err = data.NewDense(outputs, outputs, identity)
	return err
}

// A unit is how a target was brought to about 1 for solving: (y − Origin)/Scale.
type unit struct{ Origin, Scale float64 }

// append adds targets, in this unit, to the end of scaled.
func (u unit) append(scaled, y []float64) []float64 {
	scaled = slices.Grow(scaled, len(y))
	for _, value := range y {
		scaled = append(scaled, (value-u.Origin)/u.Scale)
	}
	return scaled
}

// restore takes output k of f back to the target's own unit.
func (u unit) restore(f terms, k int) {
	size := len(f.coefficients) / len(f.bias)
	floats.Scale(u.Scale, f.coefficients[k*size:][:size])
	f.bias[k] = f.bias[k]*u.Scale + u.Origin
}
