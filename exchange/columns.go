package exchange

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/libsvm"
	"github.com/kernfit/kernfit/prep"
)

// A columnMap is all that a range file can do: it drops some columns, and shifts and scales the others.
type columnMap struct {
	columns   []mappedColumn // nil while they are those of the input, which may be very many
	width     int            // of the input
	numbering data.Numbering
	changed   bool
	// narrowed says that the last column of the input is no real one, but the rest of a [prep.Narrowing].
	narrowed bool
}

// A mappedColumn is (x − origin)·factor of the input's column source.
type mappedColumn struct {
	source         int
	origin, factor float64
}

func newColumnMap(input data.Schema) *columnMap {
	m := &columnMap{width: input.Width, numbering: data.FromOne}
	if input.Numbering == data.FromZero {
		m.numbering = data.FromZero
	}
	return m
}

// follow adds a transform or an embedding, and reports whether it could.
func (m *columnMap) follow(step any) bool {
	switch step := step.(type) {
	case prep.Raw:
		return true
	case *prep.Encoding:
		return len(step.Flagged) == 0 && (len(step.Used) == 0 || m.pick(step.Used))
	case *prep.Narrowing:
		return m.narrow(step.Used)
	case *prep.Affine:
		return m.scale(step.Origin, step.Factor)
	case kernel.On:
		return m.pick(step.Positions)
	case kernel.Rescale:
		return m.scale(step.Origin, step.Factor)
	case kernel.ARD:
		return m.follow(step.AsRescale())
	}
	return false
}

func (m *columnMap) pick(from []int) bool {
	picked := make([]mappedColumn, len(from))
	for k, j := range from {
		switch {
		case j >= 0 && j < len(m.columns):
			picked[k] = m.columns[j]
		case j >= 0 && j < m.width && m.columns == nil:
			picked[k] = mappedColumn{j, 0, 1}
		default:
			return false
		}
	}
	m.columns, m.changed = picked, true
	return true
}

// narrow needs no range file, since the dropped columns are zero in every support row.
func (m *columnMap) narrow(used []int) bool {
	changed := m.changed
	ok := m.pick(used)
	m.columns = append(m.columns, mappedColumn{m.width, 0, 1})
	m.width, m.changed, m.narrowed = m.width+1, changed, true
	return ok
}

// scale fails where a dropped column would become a constant other than 0.
func (m *columnMap) scale(origin, factor []float64) bool {
	if m.columns == nil && len(factor) == m.width {
		m.pick(data.Positions[int](0, m.width))
	}
	if len(factor) != len(m.columns) {
		return false
	}
	for j, c := range m.columns {
		if c.factor != 0 {
			m.columns[j] = mappedColumn{c.source, c.origin + origin[j]/c.factor, c.factor * factor[j]}
		} else if origin[j]*factor[j] != 0 {
			return false
		}
	}
	m.changed = true
	return true
}

// atSources returns mapped rows with each column back at its place in the input.
func (m *columnMap) atSources(x *data.Matrix) *data.Matrix {
	if !m.changed && !m.narrowed {
		return x
	}
	return x.Select(data.Positions[int](0, len(m.columns))).Move(m.width, func(j int) int { return m.columns[j].source })
}

// rangeFile returns nil where the columns are used as they are. Its intervals
// are those that map onto −1 to 1, whatever the extremes of the training rows were.
func (m *columnMap) rangeFile() (*libsvm.Range, error) {
	if !m.changed {
		return nil, nil //nolint:nilnil // needing no range is not a fault
	}
	if m.numbering == data.FromZero {
		return nil, errors.New("the scaling of rows that use index 0, since svm-scale numbers features from 1")
	}
	r := &libsvm.Range{To: libsvm.Interval{Min: -1, Max: 1}}
	for _, c := range m.columns {
		if c.factor == 0 {
			continue
		}
		if m.narrowed && c.source == m.width-1 {
			return nil, errors.New("the scaling of features that no training row has")
		}
		// An interval that is tiny beside its origin, as a constant column's is, is rounded; see [kernel.ConstantSpread].
		const allowed = 1e-3
		in := libsvm.Interval{Min: c.origin - 1/c.factor, Max: c.origin + 1/c.factor}
		if !(c.factor > 0 && math.Abs((in.Max-in.Min)*c.factor/2-1) < allowed) {
			return nil, fmt.Errorf("the scaling of feature %d, by %g about %g", c.source+1, c.factor, c.origin)
		}
		r.Features = append(r.Features, libsvm.Feature{Index: c.source + 1, Interval: in})
	}
	slices.SortFunc(r.Features, func(a, b libsvm.Feature) int { return a.Index - b.Index })
	return r, nil
}
