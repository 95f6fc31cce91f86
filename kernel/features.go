package kernel

import (
	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/simd"
)

// A writingMap is a [Map] that can also write its features, of which it has so many, into the caller's memory.
type writingMap struct {
	width int
	write func(features []float64, x data.Vector)
}

func (m writingMap) Features(x data.Row) []float64 {
	features := make([]float64, m.width)
	m.write(features, x.Vector)
	return features
}

// setFeatures sets out to the features of row i.
func setFeatures(out []float64, m Map, d *data.Set, i int) error {
	features := out
	if w, ok := m.(writingMap); ok && w.width == len(out) {
		w.write(out, d.X.Row(i))
	} else {
		features = m.Features(d.Row(i))
		copy(out, features)
	}
	if len(features) != len(out) || !simd.Finite(features) {
		return data.Invalid("%s: the kernel's map must give %d finite numbers, but gives %.3g", d.Place(i), len(out), features[:min(len(features), 20)])
	}
	return nil
}

// embedTimes returns the rows Φ(x)ᵀ·w.
func embedTimes(d *data.Set, m Map, w *data.Matrix) (*data.Set, error) {
	if w.IsSparse() || w.Stored() == 0 {
		return Explicit{Map: timesMap(m, w)}.Embed(d)
	}
	transposed := linalg.NewTall(w.Width(), w.Len(), func(j int) []float64 {
		column := make([]float64, w.Len())
		for i := range column {
			column[i] = w.Row(i).Values[j]
		}
		return column
	})
	values, err := transposed.Images(d.Len(), func(features []float64, from, to int) (err error) {
		for i := from; i < to && err == nil; i++ {
			err = setFeatures(features[(i-from)*w.Len():][:w.Len()], m, d, i)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return withFeatures(d, w.Width(), values)
}

// timesMap returns the map Φ(x)ᵀ·w.
func timesMap(m Map, w *data.Matrix) Map {
	return MapFunc(func(x data.Row) []float64 {
		features, out := m.Features(x), make([]float64, w.Width())
		for i, value := range features[:min(len(features), w.Len())] {
			w.AddRow(i, out, value)
		}
		return out
	})
}

func withFeatures(d *data.Set, width int, values []float64) (*data.Set, error) {
	x, err := data.NewDense(d.Len(), width, values)
	mapped := d.WithX(x, nil)
	mapped.Text = nil
	return mapped, err
}
