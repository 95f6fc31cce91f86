package gram

import (
	"math"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/kernel"
)

// A composite store has a store for each source of a plan. Its statistic is the kernel's value.
type composite[T simd.Float] struct {
	*plan
	stores []store[T]
}

// A compositePanel has a panel for each source, and the memory for one strip.
type compositePanel[T simd.Float] struct {
	panels []panel[T]
	memory []T
	// The strip at hand has the rows of right that start at from.
	right *composite[T]
	from  int
}

// stripLines is the part of a block that goes through a plan at once: 8 KB, so that several stay in the first-level cache.
const stripLines = 32

// A sourceEncoder stores the rows of related kernels, or returns nil.
type sourceEncoder[T simd.Float] func(kernels []kernel.Kernel, d *data.Set) *encoded[T]

// encodeComposite returns nil if a source has no encoding. The rows have passed checkRows.
func encodeComposite[T simd.Float](k kernel.Kernel, d *data.Set, encode sourceEncoder[T]) *encoded[T] {
	p, err := newPlan(k, d)
	if err != nil {
		return nil
	}
	s, sources := newComposite(p, d, encode)
	if s == nil {
		return nil
	}
	total := p.root.noise(rounding[T](), func(leaf *node) noise { return sources[leaf.source].noise(leaf.kernel) })
	return &encoded[T]{s, d, func(kernel.Kernel) noise { return total }}
}

func newComposite[T simd.Float](p *plan, d *data.Set, encode sourceEncoder[T]) (*composite[T], []*encoded[T]) {
	s, sources := &composite[T]{plan: p}, make([]*encoded[T], len(p.sources))
	for k, source := range p.sources {
		if _, white := source.statistic.(kernel.White); white {
			sources[k] = encodeIdentity[T](d)
		} else if sources[k] = encode(source.readers, source.rows); sources[k] == nil {
			return nil, nil
		}
		s.stores = append(s.stores, sources[k].store)
	}
	return s, sources
}

// encodeSource is the fastest encoding of a source in precision T.
func encodeSource[T simd.Float](kernels []kernel.Kernel, d *data.Set) *encoded[T] {
	if simd.Size[T]() == 4 {
		return any(encodeSingle(kernels, d)).(*encoded[T])
	}
	return any(encodeDouble(kernels, d)).(*encoded[T])
}

// encodeSourcePairs is the encoding of a source that holds any row.
func encodeSourcePairs[T simd.Float](kernels []kernel.Kernel, d *data.Set) *encoded[T] {
	return encodePairs[T](kernels[0], d)
}

// like returns into, or a new store, with room for the sources of s.
func (s *composite[T]) like(into store[T]) *composite[T] {
	c := reuse[composite[T]](into)
	if c.plan != s.plan {
		c.plan, c.stores = s.plan, make([]store[T], len(s.stores))
	}
	return c
}

func (s *composite[T]) Encode(into store[T], d *data.Set) store[T] {
	c := s.like(into)
	for k, source := range s.sources {
		rows := d
		if _, white := source.statistic.(kernel.White); !white {
			rows, _ = applyMaps(source.maps, d) // checkRows has applied them to the same rows
		}
		c.stores[k] = s.stores[k].Encode(c.stores[k], rows)
	}
	return c
}

func (s *composite[T]) Fits(i int) bool {
	return !slices.ContainsFunc(s.stores, func(part store[T]) bool { return !part.Fits(i) })
}

func (s *composite[T]) Cost() float64 {
	total := mapCost * float64(s.nodes) / 2
	for _, part := range s.stores {
		total += part.Cost()
	}
	return total
}

func (s *composite[T]) Gather(into store[T], rows []int32) store[T] {
	c := s.like(into)
	for k, part := range s.stores {
		c.stores[k] = part.Gather(c.stores[k], rows)
	}
	return c
}

func (s *composite[T]) Load(p *panel[T], rows []int32) {
	q := &p.composite
	q.panels = append(q.panels, make([]panel[T], max(0, len(s.stores)-len(q.panels)))...)
	for k, part := range s.stores {
		part.Load(&q.panels[k], rows)
	}
}

func (s *composite[T]) Fill(block []T, p *panel[T], from int) {
	q := &p.composite
	q.right, q.from = s, from
	for out := range slices.Chunk(block, stripLines*simd.Lanes[T]()) {
		evaluate(out, s.plan, q, &q.memory)
		q.from += stripLines
	}
}

func (q *compositePanel[T]) Statistic(out []T, source int) {
	q.right.stores[source].Fill(out, &q.panels[source], q.from)
}

// statistics gives the entries of a strip for each source of a plan.
type statistics[T simd.Float] interface {
	Statistic(out []T, source int)
}

// A strip is some entries on their way through a plan.
type strip[T simd.Float] struct {
	*plan
	statistics[T]
	memory []T
	size   int
}

// evaluate sets out to the values of a plan. It keeps its buffers in memory.
func evaluate[T simd.Float](out []T, p *plan, from statistics[T], memory *[]T) {
	*memory = simd.Grow(*memory, (len(p.sources)+p.nodes+1)*len(out))
	s := strip[T]{p, from, *memory, len(out)}
	for k, source := range p.sources {
		if len(source.readers) > 1 {
			s.Statistic(s.buffer(k), k)
		}
	}
	s.evaluate(p.root, out, len(p.sources))
}

// buffer k holds the statistic of source k, if that is shared. Later ones are a stack.
func (s strip[T]) buffer(k int) []T { return s.memory[k*s.size:][:s.size] }

// evaluate sets out to a node's values. It may overwrite the buffers from free on.
func (s strip[T]) evaluate(n *node, out []T, free int) {
	routines, spare := simd.For[T](), s.buffer(free)
	switch {
	case n.source >= 0 && len(s.sources[n.source].readers) > 1:
		applySteps(out, s.buffer(n.source), spare, n.Steps)
		return
	case n.source >= 0:
		s.Statistic(out, n.source)
	case len(n.parts) == 0:
		setEmpty(out, n.Join)
	default:
		s.evaluate(n.parts[0], out, free)
		for _, part := range n.parts[1:] {
			s.evaluate(part, spare, free+1)
			join(routines, out, spare, n.Join)
		}
	}
	applySteps(out, out, spare, n.Steps)
}

// setEmpty sets out to the join of no parts.
func setEmpty[T simd.Float](out []T, how kernel.Join) {
	if clear(out); how != kernel.Add {
		simd.For[T]().Affine(out, out, 0, 1)
	}
}

func join[T simd.Float](routines *simd.Routines[T], out, part []T, how kernel.Join) {
	if how == kernel.Add {
		routines.Accumulate(out, part, 1)
	} else {
		routines.Multiply(out, part)
	}
}

// noise carries the errors of the leaves up the tree. unit is that of one operation.
func (n *node) noise(unit float64, ofLeaf func(*node) noise) noise {
	if n.source >= 0 {
		return ofLeaf(n)
	}
	var e noise
	if n.Join != kernel.Add {
		e.size = 1
	}
	for _, part := range n.parts {
		if p := part.noise(unit, ofLeaf); n.Join == kernel.Add {
			e = noise{e.typical + p.typical, e.worst + p.worst, e.size + p.size}
		} else {
			e = noise{e.typical*p.size + p.typical*e.size, e.worst*p.size + p.worst*e.size, e.size * p.size}
		}
	}
	if n.Join == kernel.Cosine { // rounding is relative to the norms that are divided out
		e = noise{e.typical / e.size * cosineNoise, e.worst / e.size * cosineNoise, 1}
	}
	// The steps of a composite are steepest, and largest, where its value is.
	const nudge = 1e-6
	form := kernel.Form{Steps: n.Steps}
	size := math.Abs(form.Map(e.size))
	slope := math.Abs(form.Map(e.size*(1+nudge))-form.Map(e.size)) / (e.size * nudge)
	return noise{e.typical*slope + unit*size, e.worst*slope + unit*size, size}
}

// cosineNoise allows for the sizes of a cosine's two factors being overestimates.
const cosineNoise = 4
