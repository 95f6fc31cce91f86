package gram

import (
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/kernel"
)

// Panels holds rows ready-packed in the lanes of the vector path, for callers
// that have one new row at a time, where [Sums] would leave most lanes idle.
// It works in float64, and is safe for concurrent use through a [Probe] for each goroutine.
type Panels struct {
	kernel  kernel.Kernel
	plan    *plan
	shelves []shelf // for each source of the plan
	// maps leads from a row to what each source sees. It is nil if the kernel has to be given whole sets.
	maps [][]rowMap
	rows int
}

// NewPanels packs rows, which must be finite, for a resolved kernel.
func NewPanels(k kernel.Kernel, rows *data.Set) (*Panels, error) {
	s, err := NewSlots(k, rows)
	if err != nil {
		return nil, err
	}
	for i := range rows.Len() {
		if err := s.Load(rows, i); err != nil {
			return nil, err
		}
		s.Store(i)
	}
	return s.Panels, nil
}

// Len returns the number of stored rows.
func (p *Panels) Len() int { return p.rows }

// A Probe compares one row with all those of some [Panels]. It holds one
// goroutine's scratch memory, and starts no other.
//
// It allocates nothing once that memory has grown, for kernels of numbers that
// are made of dot products, distances, [kernel.Rescale], [kernel.Untie], [kernel.ARD] and [kernel.On].
// Any other embedding, or a check of a domain, is called on a set of one row.
type Probe struct {
	*Panels
	queries        []query // for each source
	values, memory []float64
}

// NewProbe returns a probe with no row loaded.
func (p *Panels) NewProbe() *Probe { return &Probe{Panels: p, queries: make([]query, len(p.shelves))} }

// Load makes row i of d the probe's row. It must be finite, with its columns where the stored rows have them.
func (p *Probe) Load(d *data.Set, i int) error {
	if p.maps == nil {
		return p.loadAsSet(d.Slice(i, i+1))
	}
	p.loadRow(d.Row(i))
	return nil
}

func (p *Probe) loadRow(row data.Row) {
	for k, maps := range p.maps {
		q, seen := &p.queries[k], row
		seen.Vector = mapRow(maps, row.Vector, &q.mapped)
		p.shelves[k].Load(q, seen)
	}
}

func (p *Probe) loadAsSet(one *data.Set) error {
	one, err := embed(p.kernel, one)
	if err != nil {
		return err
	}
	for k, source := range p.plan.sources {
		seen, err := applyMaps(source.maps, one)
		if err != nil {
			return err
		}
		p.shelves[k].Load(&p.queries[k], seen.Row(0))
	}
	return nil
}

// Values returns the kernel between the probe's row and each stored one. The next call overwrites them.
func (p *Probe) Values() []float64 {
	if p.rows == 0 {
		return nil
	}
	p.values = simd.Grow(p.values, simd.RoundUp(p.rows, simd.Lanes[float64]()))
	evaluate(p.values, p.plan, shelved{p}, &p.memory)
	return p.values[:p.rows]
}

// shelved gives a probe's statistics to a plan.
type shelved struct{ *Probe }

func (p shelved) Statistic(out []float64, source int) {
	p.shelves[source].Fill(out, &p.queries[source])
}

// Sums sets out[k] to Σ cₖᵢ·k(x, xᵢ) at the probe's row x. Coefficients has a row per output and a column per stored row.
func (p *Probe) Sums(out []float64, coefficients *data.Matrix) {
	values := p.Values()
	for k := range out {
		out[k] = coefficients.Row(k).DotDense(values)
	}
}

// Self returns the kernel between the probe's row and a copy of it.
func (p *Probe) Self() float64 { return p.self(p.plan.root) }

func (p *Probe) self(n *node) (value float64) {
	if n.source >= 0 {
		value = p.shelves[n.source].self(&p.queries[n.source])
	} else if n.Join != kernel.Add {
		value = 1
	}
	for _, part := range n.parts {
		if n.Join == kernel.Add {
			value += p.self(part)
		} else {
			value *= p.self(part)
		}
	}
	return kernel.Form{Steps: n.Steps}.Map(value)
}

// Slots is a [Probe] with panels of its own, which it can change.
type Slots struct{ *Probe }

// NewSlots returns no slots yet, laid out for rows like those of sample. The
// sample decides the speed and the last bits of results, but any row can be stored.
func NewSlots(k kernel.Kernel, sample *data.Set) (Slots, error) {
	if _, err := simd.Current(); err != nil {
		return Slots{}, data.Invalid("%w", err)
	}
	embedded, err := embed(k, sample)
	if err != nil {
		return Slots{}, err
	}
	p := &Panels{kernel: k}
	if p.plan, err = newPlan(core(k), embedded); err != nil {
		return Slots{}, err
	}
	for _, source := range p.plan.sources {
		p.shelves, source.rows = append(p.shelves, newShelf(source)), nil
		p.maps = append(p.maps, rowMaps(slices.Concat(outerMaps(k), source.maps)))
	}
	if len(sample.Text) > 0 || isRestricted(k) || slices.ContainsFunc(slices.Concat(p.maps...), func(m rowMap) bool { return m == nil }) {
		p.maps = nil
	}
	return Slots{p.NewProbe()}, nil
}

// Store copies the probe's row into a slot, in place of what was there. Slot Len() is a new one.
func (s Slots) Store(slot int) {
	s.rows = max(s.rows, slot+1)
	for k, shelf := range s.shelves {
		shelf.store(slot, &s.queries[k])
	}
}
