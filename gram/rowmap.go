package gram

import (
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
)

// A rowMap is an embedding of one row. Its result is in buffer's memory.
type rowMap func(x data.Vector, buffer *data.Vector) data.Vector

// rowMaps has nil for each map that takes only whole sets.
func rowMaps(maps []embedder) []rowMap {
	all := make([]rowMap, len(maps))
	for k, m := range maps {
		switch m := m.(type) {
		case kernel.Rescale:
			all[k] = rescaleRow(m)
		case kernel.ARD:
			all[k] = rescaleRow(m.AsRescale())
		case kernel.Untie:
			all[k] = m.Apply
		case kernel.On:
			all[k] = selectRow(m.Positions)
		}
	}
	return all
}

// mapRow takes x through some maps, which use the buffers in turn.
func mapRow(maps []rowMap, x data.Vector, buffers *[2]data.Vector) data.Vector {
	for step, m := range maps {
		x = m(x, &buffers[step%2])
	}
	return x
}

func rescaleRow(k kernel.Rescale) rowMap {
	m := data.NewAffineMap(k.Origin, k.Factor)
	return func(x data.Vector, buffer *data.Vector) data.Vector {
		buffer.Index, buffer.Values = buffer.Index[:0], buffer.Values[:0]
		return m.Append(buffer, x)
	}
}

func selectRow(positions []int) rowMap {
	return func(x data.Vector, buffer *data.Vector) data.Vector {
		buffer.Values = buffer.Values[:0]
		for _, j := range positions {
			buffer.Values = append(buffer.Values, x.At(j))
		}
		return data.Vector{Values: buffer.Values}
	}
}

// outerMaps returns the maps that lead to core(k).
func outerMaps(k kernel.Kernel) []embedder {
	if e, ok := k.(kernel.Embedding); ok {
		return append([]embedder{e}, outerMaps(e.Inner())...)
	}
	return nil
}

// isRestricted reports whether k, or a kernel inside it, refuses some rows.
func isRestricted(k kernel.Kernel) bool {
	switch k := k.(type) {
	case kernel.Poly: // it takes all rows or none
		return false
	case kernel.Restricted:
		return true
	case kernel.Embedding:
		return isRestricted(k.Inner())
	case kernel.Composite:
		return slices.ContainsFunc(k.Parts(), isRestricted)
	}
	return false
}
