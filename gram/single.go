package gram

import (
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/kernel"
)

// singleTerms is what all the [Single] of one [Sums] share.
type singleTerms struct {
	kernel kernel.Kernel
	maps   []rowMap // lead to the core of the kernel
	// input, where the kernel has to be given sets, has their columns.
	input *data.Schema
	// weights stands for panels and coefficients where the core is linear.
	weights      *data.Matrix
	panels       *Panels
	coefficients *data.Matrix
}

// newSingleTerms takes rows that are embedded and, for a linear core, collapsed. It returns nil where [Sums] does as well.
func newSingleTerms(k kernel.Kernel, input data.Schema, rows *data.Set, coefficients *data.Matrix) *singleTerms {
	t := &singleTerms{kernel: k, maps: rowMaps(outerMaps(k)), coefficients: coefficients}
	bySets := len(rows.Text) > 0 || isRestricted(k) || slices.ContainsFunc(t.maps, func(m rowMap) bool { return m == nil })
	if isLinear(core(k)) {
		if t.weights = rows.X; bySets {
			return nil
		}
		return t
	}
	var err error
	if t.panels, err = NewPanels(core(k), rows); err != nil {
		return nil
	}
	if bySets || t.panels.maps == nil {
		t.input = &input
	}
	return t
}

// A Single evaluates [Sums] at one row at a time, in float64. It holds one goroutine's
// scratch memory. Once that has grown, it allocates nothing for the kernels that [Probe] lists.
type Single struct {
	// Batch has the sums at the latest row.
	Batch
	terms  *singleTerms
	probe  *Probe
	row    data.Vector
	mapped [2]data.Vector
}

// NewSingle returns nil for a linear kernel behind an embedding that [Probe] does not list.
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

// At computes the sums at a row of finite numbers and of text, and returns them as Batch holds them, or nil if the kernel refuses the row.
func (s *Single) At(x data.Vector, text []string) []float64 {
	switch {
	case s.probe == nil:
		s.row = mapRow(s.terms.maps, x, &s.mapped)
		for k := range s.sums {
			s.sums[k] = dotWeights(s.row, s.terms.weights.Row(k))
		}
		return s.sums
	case s.terms.input == nil:
		s.probe.loadRow(data.Row{Vector: mapRow(s.terms.maps, x, &s.mapped)})
	case s.loadAsSet(x, text) != nil:
		return nil
	}
	s.probe.Sums(s.sums, s.terms.coefficients)
	return s.sums
}

func (s *Single) loadAsSet(x data.Vector, text []string) (err error) {
	input := s.terms.input
	one, width := &data.Set{Columns: input.Columns, Numbering: input.Numbering}, max(input.Width, x.Reach())
	if x.Index == nil {
		one.X, err = data.NewDense(1, width, x.Dense(make([]float64, width)))
	} else {
		one.X, err = data.NewSparse(width, []int{0, len(x.Index)}, x.Index, x.Values)
	}
	for k, name := range input.Text {
		one.Text = append(one.Text, data.TextColumn{Name: name, Values: text[k : k+1]})
	}
	if err == nil {
		one, err = embed(s.terms.kernel, one)
	}
	if err != nil {
		return err
	}
	return s.probe.loadAsSet(one)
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
