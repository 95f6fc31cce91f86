package gram

import (
	"reflect"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
)

// A plan is a kernel taken apart: a tree of nodes, whose leaves read sources.
// Leaves that are functions of the same statistic of the same rows share one.
type plan struct {
	root    *node
	nodes   int
	sources []*planSource
	// parameters counts those of the nodes so far.
	parameters int
}

// A planSource is a statistic, or a kernel that is none, on embedded rows.
type planSource struct {
	maps      []embedder
	statistic kernel.Kernel
	// readers are the kernels of its leaves, and rows are the plan's own after the maps.
	readers []kernel.Kernel
	rows    *data.Set
}

type embedder interface {
	Embed(d *data.Set) (*data.Set, error)
}

// A node takes a source's value or joins those of its parts, and then applies steps.
type node struct {
	id     int
	kernel kernel.Kernel
	maps   []embedder // that lead to the rows that kernel takes
	source int        // −1 where there are parts
	parts  []*node
	kernel.Rule
	// own are the parameters that act on the steps, from position first among all. The node and its parts have count.
	own          []kernel.Parameter
	first, count int
	// warp is set on a leaf whose last map has parameters.
	warp *warp
}

// A warp is a map with parameters, which start at position first, and the maps before it.
type warp struct {
	before   []embedder
	tangents func(d *data.Set) ([]kernel.Tangent, error)
	first    int
}

// isComposite reports whether k is computed by a plan. White needs one for knowing its rows.
func isComposite(k kernel.Kernel) bool {
	switch k.(type) {
	case kernel.Composite, kernel.Separable, kernel.White:
		return true
	}
	return false
}

func newPlan(k kernel.Kernel, d *data.Set) (*plan, error) {
	p := &plan{}
	var err error
	p.root, err = p.add(k, nil, d)
	return p, err
}

// add returns the node of k, on the rows d that the maps have given.
func (p *plan) add(k kernel.Kernel, maps []embedder, d *data.Set) (n *node, err error) {
	first := p.parameters
	switch k := k.(type) {
	case kernel.Embedding:
		n, err = p.addEmbedding(k, maps, d)
	case kernel.Composite:
		n, err = p.addComposite(k, maps, d)
	case kernel.Separable:
		n, err = p.addSeparable(k, maps, d)
	default:
		n = p.leaf(k, maps, d)
	}
	if err != nil {
		return nil, err
	}
	n.count = max(n.count, p.parameters-first)
	return n, nil
}

func (p *plan) node(k kernel.Kernel, rule kernel.Rule, maps []embedder) *node {
	n := &node{id: p.nodes, kernel: k, maps: maps, source: -1, Rule: rule, first: p.parameters}
	if t, ok := k.(kernel.Tunable); ok {
		n.own = t.Parameters()
	}
	p.nodes, p.parameters = p.nodes+1, p.parameters+len(n.own)
	return n
}

func (p *plan) leaf(k kernel.Kernel, maps []embedder, d *data.Set) *node {
	n, statistic := p.node(k, kernel.Rule{Steps: formOf(k).Steps}, maps), k
	if f, ok := k.(kernel.Formula); ok {
		statistic = kernel.Form{Of: f.Form().Of}
	}
	n.source = slices.IndexFunc(p.sources, func(s *planSource) bool {
		return reflect.DeepEqual(s.statistic, statistic) && slices.EqualFunc(s.maps, maps, sameMap)
	})
	if n.source < 0 {
		n.source, p.sources = len(p.sources), append(p.sources, &planSource{maps: maps, statistic: statistic, rows: d})
	}
	p.sources[n.source].readers = append(p.sources[n.source].readers, k)
	return n
}

func sameMap(a, b embedder) bool {
	bare := func(m embedder) any {
		if e, ok := m.(kernel.Embedding); ok {
			return e.WithInner(nil)
		}
		return m
	}
	return reflect.DeepEqual(bare(a), bare(b))
}

// addBehind is add, behind one more map.
func (p *plan) addBehind(m embedder, k kernel.Kernel, maps []embedder, d *data.Set) (*node, error) {
	d, err := m.Embed(d)
	if err != nil {
		return nil, err
	}
	return p.add(k, append(slices.Clip(maps), m), d)
}

func (p *plan) addEmbedding(k kernel.Embedding, maps []embedder, d *data.Set) (*node, error) {
	t, tunable := k.(kernel.Tunable)
	if !tunable {
		return p.addBehind(mapOf(k), k.Inner(), maps, d)
	}
	w := &warp{before: maps, tangents: tangentsOf(k), first: p.parameters}
	if f, ok := k.Inner().(kernel.Formula); w.tangents == nil || !ok || f.Form().Of > kernel.SquaredDistance {
		return p.leaf(whole{k}, maps, d), nil
	}
	p.parameters += len(t.Parameters())
	n, err := p.addBehind(mapOf(k), k.Inner(), maps, d)
	if err == nil {
		n.warp = w
	}
	return n, err
}

func (p *plan) addComposite(k kernel.Composite, maps []embedder, d *data.Set) (*node, error) {
	n := p.node(k, k.Rule(), maps)
	first := p.parameters
	for _, part := range k.Parts() {
		inner, err := p.add(part, maps, d)
		if err != nil {
			return nil, err
		}
		n.parts = append(n.parts, inner)
	}
	if n.Join != kernel.Cosine {
		return n, nil
	}
	// A cosine is its part times w(x)·w(y), which is a linear kernel with the part's parameters.
	w := inverseNorm{k.Parts()[0]}
	factor, err := p.addBehind(w, kernel.Linear{}, maps, d)
	if err == nil {
		factor.warp, factor.count = &warp{maps, w.tangents, first}, p.parameters-first
		n.parts = append(n.parts, factor)
	}
	return n, err
}

func (p *plan) addSeparable(k kernel.Separable, maps []embedder, d *data.Set) (*node, error) {
	n := p.node(nil, kernel.Rule{Join: kernel.Multiply}, maps)
	for j := range d.X.Width() {
		p.parameters = n.first // the factors share theirs
		factor, err := p.addBehind(kernel.On{Positions: []int{j}}, k.Factor(), maps, d)
		if err != nil {
			return nil, err
		}
		n.parts = append(n.parts, factor)
	}
	return n, nil
}

func applyMaps(maps []embedder, d *data.Set) (*data.Set, error) {
	for _, m := range maps {
		var err error
		if d, err = m.Embed(d); err != nil {
			return nil, err
		}
	}
	return d, nil
}

// whole hides the inside of an embedding that has parameters but no tangents, so that differences serve for all.
type whole struct{ kernel.Kernel }

func (w whole) Parameters() []kernel.Parameter { return kernel.Parameters(w.Kernel) }

func (w whole) WithParameters(values []float64) kernel.Kernel {
	return whole{kernel.With(w.Kernel, values)}
}
