package pipeline

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/prep"
)

// reverse returns what undoes each transform after the encoding, the last first, and their
// joint effect on volumes. It returns nothing unless all are [prep.Reversible].
func reverse(transforms []prep.Transform) (undo []func([]float64), logVolume float64, ok bool) {
	for _, transform := range slices.Backward(transforms[1:]) {
		reversible, ok := transform.(prep.Reversible)
		if !ok {
			return nil, 0, false
		}
		step, volume := reversible.Reverse()
		if step == nil {
			return nil, 0, false
		}
		undo, logVolume = append(undo, step), logVolume+volume
	}
	return undo, logVolume, true
}

// restoreDensity turns a density of the prepared rows into one in the units of
// the data, where the transforms allow. The density of a target needs no change.
func restoreDensity(p *model.Prediction, transforms []prep.Transform) {
	if p != nil && p.LogDensity != nil && p.Value == nil {
		_, logVolume, _ := reverse(transforms)
		floats.AddConst(logVolume, p.LogDensity)
	}
}

// LogVolume returns the logarithm of the factor by which the steps multiply volumes, and whether they can be undone.
func (m *Model) LogVolume() (logVolume float64, reversible bool) {
	_, logVolume, reversible = reverse(m.Transforms)
	return logVolume, reversible
}

// Restore implements [model.Restorer].
func (m *Model) Restore(d *data.Set) (*data.Set, error) {
	if err := d.Check(); err != nil {
		return nil, err
	}
	undo, _, ok := reverse(m.Transforms)
	if !ok {
		return nil, data.Invalid("a step of this model cannot be undone, so rows cannot be drawn in the data's columns; fit the density without it")
	}
	width := d.X.Width()
	values := make([]float64, d.Len()*width)
	for i := range d.Len() {
		row := values[i*width:][:width]
		copy(row, d.X.Row(i).Dense(row))
		for _, step := range undo {
			step(row)
		}
	}
	x, err := data.NewDense(d.Len(), width, values)
	if err != nil {
		return nil, err
	}
	return m.Transforms[0].(*prep.Encoding).Decode(x)
}
