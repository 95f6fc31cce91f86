package gram

import (
	"math"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
)

// mapOf returns the quickest way to compute an embedding's map.
func mapOf(k kernel.Embedding) embedder {
	if i, ok := k.(kernel.Integral); ok {
		return integralMap{i.Kernel, i.Rows}
	}
	return k
}

// tangentsOf returns the derivatives of an embedding's map, or nil if they are not known.
func tangentsOf(k kernel.Embedding) func(*data.Set) ([]kernel.Tangent, error) {
	if m, ok := mapOf(k).(integralMap); ok {
		return m.tangents
	}
	if w, ok := k.(kernel.Warp); ok {
		return func(d *data.Set) ([]kernel.Tangent, error) { return w.Tangents(d), nil }
	}
	return nil
}

// inverseNorm maps a row to 1/√k(x, x), or to 0 where k(x, x) is 0.
type inverseNorm struct{ kernel kernel.Kernel }

func (m inverseNorm) Embed(d *data.Set) (*data.Set, error) {
	values, err := Diagonal(m.kernel, d)
	if err != nil {
		return nil, err
	}
	for i, v := range values {
		if !(v >= 0) || math.IsInf(v, 1) {
			return nil, data.Invalid("%s: the kernel of this row with itself is %v, so it cannot be normalised", d.Place(i), v)
		}
		if v > 0 {
			values[i] = 1 / math.Sqrt(v)
		}
	}
	x, err := data.NewDense(d.Len(), 1, values)
	return d.WithX(x, nil), err
}

func (m inverseNorm) tangents(d *data.Set) ([]kernel.Tangent, error) {
	norms, err := m.Embed(d)
	if err != nil {
		return nil, err
	}
	g, err := newGradient(m.kernel, d, d)
	if err != nil {
		return nil, err
	}
	tangents := newTangents(g.parameters, 1, d.Len())
	g.eachEntry(d.Len(), func(i int) (from, to int) { return i, i + 1 }, func(i, _ int, slopes []float64) {
		w := norms.X.Row(i).Values[0]
		for p, slope := range slopes {
			tangents[p].Values[i] = -w * w * w / 2 * slope
		}
	})
	return tangents, nil
}

// newTangents returns zeros for each parameter and column. The columns vary fastest.
func newTangents(parameters, columns, rows int) []kernel.Tangent {
	tangents := make([]kernel.Tangent, parameters*columns)
	for k := range tangents {
		tangents[k] = kernel.Tangent{Parameter: k / columns, Column: k % columns, Values: make([]float64, rows)}
	}
	return tangents
}

// checkRows reports a row of d that is outside the domain of k or of a kernel inside it.
func checkRows(k kernel.Kernel, d *data.Set) error {
	if r, ok := k.(kernel.Restricted); ok {
		if err := r.CheckRows(d); err != nil {
			return err
		}
	}
	c, ok := k.(kernel.Composite)
	if !ok {
		return nil
	}
	for _, part := range c.Parts() {
		if _, err := embed(part, d); err != nil {
			return err
		}
	}
	if c.Rule().Join == kernel.Cosine {
		_, err := inverseNorm{c.Parts()[0]}.Embed(d)
		return err
	}
	return nil
}
