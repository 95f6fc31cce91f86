package gram

import (
	"context"
	"math"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/kernel"
)

// A tape differentiates a plan in reverse mode, a strip at a time. The forward
// pass keeps the input of every step. The backward pass carries the weights
// down the tree, and each parameter takes its sum as they go by.
type tape struct {
	*gradient
	*scratch[float64]
	sums []float64
	// The left rows are first to last, and the strip's right rows start at from.
	first, last, from int
	// values has, for each node, the input of each step and then the result.
	values     [][][]float64
	statistics [][]float64
	// The strip has size entries, and used buffers are taken.
	size, used int
	buffers    [][]float64
}

func (g *gradient) newTape() *tape {
	s := borrow[float64]()
	return &tape{
		gradient: g, scratch: s, sums: make([]float64, g.parameters), buffers: s.strips,
		values: make([][][]float64, g.nodes), statistics: make([][]float64, len(g.sources)),
	}
}

func (t *tape) release() {
	t.strips = t.buffers
	t.scratch.release()
}

func (t *tape) buffer() []float64 {
	if t.used++; t.used > len(t.buffers) {
		t.buffers = append(t.buffers, simd.Make[float64](stripLines*linalg.Lanes))
	}
	return t.buffers[t.used-1][:t.size]
}

func (t *tape) Load(first, last int) {
	t.first, t.last = first, last
	t.left.Load(&t.panel, data.Positions[int32](first, last))
}

// add takes scale times the weights, which have a line for each right row from from up to to.
func (t *tape) add(ctx context.Context, weights []float64, from, to int, scale float64) {
	for strip := range slices.Chunk(weights[:(to-from)*linalg.Lanes], stripLines*linalg.Lanes) {
		if from%(8*stripLines) == 0 && ctx.Err() != nil {
			return
		}
		t.addStrip(strip, from, scale)
		from += stripLines
	}
}

func (t *tape) addStrip(weights []float64, from int, scale float64) {
	t.from, t.size, t.used = from, len(weights), 0
	for k, source := range t.right.stores {
		t.statistics[k] = t.buffer()
		source.Fill(t.statistics[k], &t.composite.panels[k], from)
	}
	t.forward(t.root)
	adjoint := t.buffer()
	simd.For[float64]().Affine(adjoint, weights, scale, 0)
	t.backward(t.root, adjoint)
}

func (t *tape) forward(n *node) []float64 {
	var value []float64
	switch {
	case n.source >= 0:
		value = t.statistics[n.source]
	case len(n.parts) == 1:
		value = t.forward(n.parts[0])
	default:
		value = t.buffer()
		setEmpty(value, n.Join)
		for _, part := range n.parts {
			join(simd.For[float64](), value, t.forward(part), n.Join)
		}
	}
	values := t.values[n.id][:0]
	values = append(values, value)
	for k := range n.Steps {
		values = append(values, t.buffer())
		applySteps(values[k+1], values[k], t.spare, n.Steps[k:k+1])
	}
	t.values[n.id] = values
	return values[len(values)-1]
}

func (t *tape) result(n *node) []float64 { return t.values[n.id][len(n.Steps)] }

// backward takes the weight of each of a node's values, and overwrites them.
func (t *tape) backward(n *node, adjoint []float64) {
	values := t.values[n.id]
	for p, parameter := range n.own {
		if parameter.Effects == nil && !t.byDecay(n, adjoint) {
			t.byPairs(n, p, adjoint)
		}
	}
	for step, function := range slices.Backward(n.Steps) {
		multiplyBySlope(adjoint, values[step], values[step+1], t.block[:t.size], t.spare[:t.size], function)
		for p, parameter := range n.own {
			for _, effect := range parameter.Effects {
				if effect.Step == step {
					t.sums[n.first+p] += weigh(effect, adjoint, values[step])
				}
			}
		}
	}
	if n.warp != nil {
		t.throughWarp(n, adjoint)
	}
	if len(n.parts) == 1 {
		t.backward(n.parts[0], adjoint)
	} else {
		t.throughJoin(n, adjoint)
	}
}

var ones = slices.Repeat([]float64{1}, stripLines*linalg.Lanes)

func weigh(effect kernel.Effect, adjoint, input []float64) (sum float64) {
	if effect.Scale != 0 {
		sum += effect.Scale * simd.Dot(adjoint, input)
	}
	if effect.Offset != 0 {
		sum += effect.Offset * simd.Dot(adjoint, ones)
	}
	return sum
}

// throughJoin gives each part its weights. In a product they are multiplied by the parts before it and after it.
func (t *tape) throughJoin(n *node, adjoint []float64) {
	multiply, base := simd.For[float64]().Multiply, t.used
	for k := range n.parts {
		share := t.buffer()
		if copy(share, adjoint); n.Join != kernel.Add {
			multiply(adjoint, t.result(n.parts[k]))
		}
	}
	setEmpty(adjoint, n.Join) // from here on, the product of the later parts
	for k, part := range slices.Backward(n.parts) {
		share := t.buffers[base+k][:t.size]
		if n.Join != kernel.Add {
			multiply(share, adjoint)
			multiply(adjoint, t.result(part))
		}
		if part.count > 0 {
			t.backward(part, share)
		}
	}
	t.used = base
}

// throughWarp takes the weights of a statistic of the columns φ, whose tangents are τ.
func (t *tape) throughWarp(n *node, adjoint []float64) {
	routines, lines := simd.For[float64](), t.size/linalg.Lanes
	distance := formOf(n.kernel).Of == kernel.SquaredDistance
	lefts := t.left.columns[n]
	for k, right := range t.right.columns[n] {
		x, u := lefts[k].values[t.first:][:linalg.Lanes], lefts[k].tangent[t.first:][:linalg.Lanes]
		y, v := right.values[t.from:][:lines], right.tangent[t.from:][:lines]
		if distance { // ∂(φ − φ′)² = 2(φ − φ′)(τ − τ′)
			t.sums[right.parameter] += 2 * routines.Covary(adjoint, x, u, y, v)
			continue
		}
		sums := t.zeroSums(2 * linalg.Lanes) // ∂(φ·φ′) = φ·τ′ + τ·φ′
		routines.Sum(sums, adjoint, everyLine, v)
		routines.Sum(sums[linalg.Lanes:], adjoint, everyLine, y)
		t.sums[right.parameter] += simd.Dot(x, sums) + simd.Dot(u, sums[linalg.Lanes:])
	}
}

// byDecay serves the one parameter of a subsequence kernel on the vector path, and reports whether n is such a leaf.
func (t *tape) byDecay(n *node, adjoint []float64) bool {
	if n.source < 0 {
		return false
	}
	texts, ok := t.right.stores[n.source].(*subsequences[float64])
	if !ok {
		return false
	}
	// An entry is a polynomial in the decay with positive coefficients, so a difference is right to about seven digits.
	moved, change := *texts, t.block[:t.size]
	moved.Decay *= 1 + 0x1p-28
	moved.Fill(change, &t.composite.panels[n.source], t.from)
	simd.AddScaled(change, t.statistics[n.source], -1)
	t.sums[n.first] += simd.Dot(adjoint, change) / (moved.Decay - texts.Decay)
	return true
}

// byPairs serves a parameter that has no effects, with the kernel's own gradient or else by central differences.
func (t *tape) byPairs(n *node, p int, adjoint []float64) {
	var add func(x, y data.Row, weight float64)
	if k, ok := n.kernel.(kernel.Differentiable); ok && p > 0 {
		return // the first took them all
	} else if ok {
		add = func(x, y data.Row, weight float64) { k.AddGradient(t.sums[n.first:][:len(n.own)], x, y, weight) }
	} else {
		const relativeStep = 1e-5 // about the cube root of float64's precision
		step := relativeStep * math.Abs(n.own[p].Value)
		if !n.own[p].Positive {
			step = max(step, relativeStep)
		}
		above, below := n.moved(p, step), n.moved(p, -step)
		add = func(x, y data.Row, weight float64) {
			t.sums[n.first+p] += weight * (above.Eval(x, y) - below.Eval(x, y)) / (2 * step)
		}
	}
	left, right := t.left.seen[n], t.right.seen[n]
	for at, weight := range adjoint {
		if i := t.first + at%linalg.Lanes; weight != 0 && i < t.last {
			add(left.Row(i), right.Row(t.from+at/linalg.Lanes), weight)
		}
	}
}

// moved returns the node's kernel with a step added to one of its own parameters.
func (n *node) moved(p int, step float64) kernel.Kernel {
	values := kernel.Values(n.own)
	values[p] += step
	return n.kernel.(kernel.Tunable).WithParameters(values)
}
