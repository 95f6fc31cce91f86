package prep

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
)

// A Reversible transform can be undone, so that a density of its result gives one of its input.
type Reversible interface {
	Transform
	// Reverse returns a function that turns a transformed row back, in place, and the logarithm
	// of the factor by which the transform multiplies volumes. undo is nil if the transform loses something.
	Reverse() (undo func(x []float64), logVolume float64)
}

// Reverse implements [Reversible].
func (Raw) Reverse() (undo func(x []float64), logVolume float64) { return func([]float64) {}, 0 }

// Reverse implements [Reversible].
func (a *Affine) Reverse() (undo func(x []float64), logVolume float64) {
	if slices.Contains(a.Factor, 0) {
		return nil, 0
	}
	for j, f := range a.Factor {
		if f != 1/kernel.ConstantSpread(a.Origin[j]) { // along a constant column a density is a probability
			logVolume += math.Log(math.Abs(f))
		}
	}
	return func(x []float64) {
		for j := range min(len(x), len(a.Factor)) {
			x[j] = x[j]/a.Factor[j] + a.Origin[j]
		}
	}, logVolume
}

// Reverse implements [Reversible].
func (p *Projection) Reverse() (undo func(x []float64), logVolume float64) {
	unscale, logVolume := p.Scale.Reverse()
	n := len(p.Mixed)
	if unscale == nil || n == 0 || p.Axes.Len() != n || n+len(p.Passed) != len(p.Scale.Factor) {
		return nil, 0
	}
	_, _, values := p.Axes.Arrays()
	var inverse mat.Dense
	if inverse.Inverse(mat.NewDense(n, n, values)) != nil {
		return nil, 0
	}
	logInverse, _ := mat.LogDet(&inverse)
	return func(x []float64) {
		z := slices.Clone(x)
		for k, j := range p.Mixed {
			x[j] = floats.Dot(inverse.RawRowView(k), z[:n])
		}
		for k, j := range p.Passed {
			x[j] = z[n+k]
		}
		unscale(x)
	}, logVolume - logInverse
}

// Decode returns encoded rows, or rows near such, with the columns that went in.
// Each gets the category whose 0/1 column is largest.
func (e *Encoding) Decode(x *data.Matrix) (*data.Set, error) {
	if x == nil {
		return nil, data.Invalid("there are no rows to decode")
	}
	numeric := e.numeric()
	d := &data.Set{X: x.Select(data.Positions[int](0, numeric)), Numbering: e.Input.Numbering}
	if len(e.Used) == 0 {
		d.Columns = e.Input.Columns
	}
	first, row := numeric, make([]float64, x.Width())
	for _, c := range e.Categories {
		if first+len(c.Names) > x.Width() {
			return nil, data.Invalid("the rows lack the 0/1 columns of %s", c.Column)
		}
		cells := make([]string, x.Len())
		for i := 0; i < len(cells) && len(c.Names) > 0; i++ {
			cells[i] = c.Names[floats.MaxIdx(x.Row(i).Dense(row)[first:][:len(c.Names)])]
		}
		d.Text, first = append(d.Text, data.TextColumn{Name: c.Column, Values: cells}), first+c.width()
	}
	return d, nil
}
