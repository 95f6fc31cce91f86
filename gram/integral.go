package gram

import (
	"context"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/kernel"
)

// integralMap is the map of a [kernel.Integral], from a row to κ at each point, on the vector path.
type integralMap struct {
	kernel kernel.Kernel
	points *data.Set
}

func (m integralMap) Embed(d *data.Set) (*data.Set, error) {
	if err := m.points.Check(); err != nil || m.points.Len() == 0 || kernel.Check(m.kernel) != nil {
		return nil, data.Invalid("an integral kernel needs its points, and a kernel to sum")
	}
	basis, err := NewBasis(m.kernel, m.points)
	if err != nil {
		return nil, err
	}
	cross := linalg.NewDense(d.Len(), basis.Len())
	if err := basis.Cross(context.Background(), cross, d); err != nil {
		return nil, err
	}
	values := make([]float64, 0, d.Len()*basis.Len())
	for i := range d.Len() {
		values = append(values, cross.Row(i)...)
	}
	x, err := data.NewDense(d.Len(), basis.Len(), values)
	mapped := d.WithX(x, nil)
	mapped.Text = nil
	return mapped, err
}

func (m integralMap) tangents(d *data.Set) ([]kernel.Tangent, error) {
	g, err := newGradient(m.kernel, d, m.points)
	if err != nil {
		return nil, err
	}
	points := m.points.Len()
	tangents := newTangents(g.parameters, points, d.Len())
	g.eachEntry(d.Len(), func(int) (from, to int) { return 0, points }, func(i, z int, slopes []float64) {
		for p, slope := range slopes {
			tangents[p*points+z].Values[i] = slope
		}
	})
	return tangents, nil
}
