package online

import (
	"math"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/kernel"
)

// A basis gives meaning to a machine's coefficients, of which it has a list for each output.
type basis interface {
	// evaluate sets out to the outputs at row i of d, and returns k(x, x) of that row.
	evaluate(out []float64, coefficients [][]float64, d *data.Set, i int) (self float64, err error)
	// add adds steps[c]·k(x, ·) to each output c, for the row that was last evaluated.
	// It returns the sum of the norms of what the outputs lost to the budget.
	add(coefficients [][]float64, steps []float64, d *data.Set, i int) (lost float64)
}

// terms is the basis k(xᵢ, ·) of the rows in a ring.
type terms struct {
	*ring
	merge   bool
	inverse []float64 // 1/k(xᵢ, xᵢ), or 0 where that is not positive
	evicted []float64 // scratch
}

func newTerms(r *ring, merge bool) (*terms, error) {
	t := &terms{ring: r, merge: merge}
	for _, row := range r.rows {
		if err := t.Load(row, 0); err != nil {
			return nil, err
		}
		t.inverse = append(t.inverse, t.inverseSelf())
	}
	return t, nil
}

func (t *terms) inverseSelf() float64 {
	if self := t.Self(); self > 1/largest {
		return 1 / self
	}
	return 0
}

func (t *terms) evaluate(out []float64, coefficients [][]float64, d *data.Set, i int) (float64, error) {
	if err := t.Load(d, i); err != nil {
		return 0, err
	}
	values := t.Values()
	for c := range out {
		out[c] = simd.Dot(coefficients[c], values)
	}
	return t.Self(), nil
}

func (t *terms) add(coefficients [][]float64, steps []float64, d *data.Set, i int) (lost float64) {
	slot, oldest := t.keep(d, i)
	if oldest == nil {
		t.inverse = append(t.inverse, t.inverseSelf())
		for c, step := range steps {
			coefficients[c] = append(coefficients[c], step)
		}
		return 0
	}
	t.inverse[slot], t.evicted = t.inverseSelf(), t.evicted[:0]
	for c, step := range steps {
		t.evicted, coefficients[c][slot] = append(t.evicted, coefficients[c][slot]), step
	}
	heir, share, rest := t.project(oldest)
	for c, α := range t.evicted {
		coefficients[c][heir] += share * α
		lost += rest * math.Abs(α)
	}
	return lost
}

// project writes k(x, ·) as share·k(heir, ·) plus a rest, and returns the norm
// of that. The heir is the term that leaves the least. Without merging, the share is 0.
func (t *terms) project(x *data.Set) (heir int, share, rest float64) {
	_ = t.Load(x, 0) // it loaded when it was kept
	explained := 0.0
	if t.merge {
		values := t.Values()
		for slot, k := range values {
			if e := k * k * t.inverse[slot]; e > explained {
				heir, explained, share = slot, e, k*t.inverse[slot]
			}
		}
	}
	return heir, share, math.Sqrt(max(0, t.Self()-explained))
}

// columns is the basis of the linear kernel, whose terms add up to one weight for each column. It needs no budget.
type columns struct {
	scaling *data.AffineMap // nil in the columns' own units
	// row is the direction of a step at the latest row. Any scaling puts it in buffer.
	row, buffer data.Vector
	far         bool // whether [tame] changed it
}

func newColumns(k kernel.Rescale) *columns {
	if k.Factor == nil {
		return &columns{}
	}
	return &columns{scaling: data.NewAffineMap(k.Origin, k.Factor)}
}

func (b *columns) evaluate(out []float64, weights [][]float64, d *data.Set, i int) (float64, error) {
	if b.row = d.X.Row(i); b.scaling != nil {
		b.buffer.Index, b.buffer.Values = b.buffer.Index[:0], b.buffer.Values[:0]
		b.row = b.scaling.Append(&b.buffer, b.row)
	}
	row := b.row
	if width := row.Reach(); 8*int64(width)*int64(len(out)) > job.DefaultMemory/2 {
		return 0, data.Invalid("%s: %d outputs with %d columns each are too many weights to hold", d.Place(i), len(out), width)
	}
	for c, w := range weights {
		known, _ := row.Split(len(w))
		out[c] = known.DotDense(w)
	}
	if b.scaling != nil {
		var self float64
		self, b.far = tame(row.Values)
		return self, nil
	}
	return simd.Dot(row.Values, row.Values), nil
}

// tame turns a rescaled row into the direction of its step, and returns their product. A cell far beyond the
// first rows, as a clock's soon is, would swamp all others, so a step moves its part of f only as a usual cell's does.
func tame(z []float64) (self float64, anyFar bool) {
	const far = 5 // spreads
	for j, value := range z {
		if math.Abs(value) > far {
			z[j], anyFar = 1/value, true
		}
		self += value * z[j]
	}
	return self, anyFar
}

func (b *columns) add(weights [][]float64, steps []float64, _ *data.Set, _ int) float64 {
	row := b.row
	for c, step := range steps {
		if more := row.Reach() - len(weights[c]); more > 0 {
			weights[c] = append(weights[c], make([]float64, more)...)
		}
		if step != 0 {
			row.AddTo(weights[c], step)
		}
	}
	return 0
}

// matrixOf copies lists of one length into a matrix.
func matrixOf(rows [][]float64) *data.Matrix {
	m, _ := data.NewDense(len(rows), len(rows[0]), slices.Concat(rows...)) // the shape is right by construction
	return m
}
