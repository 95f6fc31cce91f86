package gram

import (
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/kernel"
)

// singleTerms is what all the [Single] of one [Sums] share.
type singleTerms struct {
	maps []rowMap // lead to the core of the kernel
	// weights stands for panels and coefficients where the core is linear.
	weights      *data.Matrix
	panels       *Panels
	coefficients *data.Matrix
}

// newSingleTerms takes rows that are embedded and, for a linear core, collapsed. It returns nil if k has to be given whole sets.
func newSingleTerms(k kernel.Kernel, rows *data.Set, coefficients *data.Matrix) *singleTerms {
	t := &singleTerms{maps: rowMaps(outerMaps(k)), coefficients: coefficients}
	if len(rows.Text) > 0 || isRestricted(k) || slices.ContainsFunc(t.maps, func(m rowMap) bool { return m == nil }) {
		return nil
	}
	if isLinear(core(k)) {
		t.weights = rows.X
		return t
	}
	var err error
	if t.panels, err = NewPanels(core(k), rows); err != nil || t.panels.maps == nil {
		return nil
	}
	return t
}

// A Single evaluates [Sums] at one row at a time, in float64. It holds one
// goroutine's scratch memory, and allocates nothing once that has grown.
type Single struct {
	// Batch has the sums at the latest row.
	Batch
	terms  *singleTerms
	probe  *Probe
	row    data.Vector
	mapped [2]data.Vector
}

// NewSingle returns nil for a kernel that reads text, refuses some rows, or has an embedding that [Probe] does not list.
func (s *Sums) NewSingle() *Single {
	terms := s.single()
	if terms == nil {
		return nil
	}
	batch := Batch{Rows: []int{0}, sums: make([]float64, terms.coefficients.Len()), stride: 1, spare: new([]float64)}
	single := &Single{Batch: batch, terms: terms}
	if terms.panels != nil {
		single.probe = terms.panels.NewProbe()
	}
	return single
}

// At computes the sums at x, which must be finite, and returns them as Batch holds them.
func (s *Single) At(x data.Vector) []float64 {
	s.row = mapRow(s.terms.maps, x, &s.mapped)
	if s.probe != nil {
		s.probe.loadRow(data.Row{Vector: s.row})
		s.probe.Sums(s.sums, s.terms.coefficients)
		return s.sums
	}
	for k := range s.sums {
		s.sums[k] = dotWeights(s.row, s.terms.weights.Row(k))
	}
	return s.sums
}

// Self returns the kernel between the latest row and a copy of it.
func (s *Single) Self() float64 {
	if s.probe != nil {
		return s.probe.Self()
	}
	return simd.Dot(s.row.Values, s.row.Values)
}

// dotWeights returns x·w, in a time that hardly grows with the length of w.
func dotWeights(x, w data.Vector) (sum float64) {
	if w.Index == nil {
		x, _ = x.Split(len(w.Values))
		return x.DotDense(w.Values)
	}
	for k, value := range x.Values {
		sum += value * w.At(x.Column(k))
	}
	return sum
}
