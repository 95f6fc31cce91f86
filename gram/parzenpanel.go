package gram

import (
	"context"
	"math"

	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/kernel"
)

// questions are the arguments of one call of [Parzen.Each].
type questions struct {
	*Parzen
	queries points
	without []int32 // positions, by query
	visit   Visit
}

// answered takes the place of a query that needs no further pass.
const answered = -1

// A parzenPanel is a line's worth of queries on their way through the blocks.
type parzenPanel struct {
	*questions
	*scratch[float64]
	asked []int32
	// nearest is each lane's least distance, as the exponential takes it. It is 0 in a plain sum.
	nearest  []float64
	relative bool
}

// answer visits those of the rows whose sum it can trust, and marks them as answered.
func (q *questions) answer(ctx context.Context, rows []int32, relative bool) {
	const lanes = 32 // of float64
	var nearest [lanes]float64
	p := &parzenPanel{questions: q, scratch: borrow[float64](), asked: rows, nearest: nearest[:], relative: relative}
	defer p.release()
	p.lines, p.bias = simd.Grow(p.lines, q.width*lanes), simd.Grow(p.bias, blockLines)
	for l, i := range p.padded(rows) {
		for j, x := range q.queries.at(i) {
			p.lines[j*lanes+l] = x
		}
	}
	if relative {
		p.findNearest(ctx)
	}
	sums, means := p.sum(ctx), make([]float64, q.outputs)
	trusted := math.Exp2(parzenBits - q.depth)
	for l, i := range rows {
		if ctx.Err() != nil || sums[l] < trusted && !relative && q.mapping.decay != 0 {
			continue
		}
		for k := range means {
			means[k] = sums[(k+1)*lanes+l] / max(sums[l], math.SmallestNonzeroFloat64)
		}
		q.visit(int(i), math.Log(sums[l])+q.mapping.decay*math.Ln2*nearest[l], means)
		rows[l] = answered
	}
}

// blocks visits the blocks that may hold a point whose distance, as [parzenPanel.distances] gives it, matters to some lane.
func (p *parzenPanel) blocks(ctx context.Context, lead []float64, matters func(lane int, distance float64) bool, visit func(block int)) {
	const blocksPerLook = 16 // at the context
	steps := kernel.Form{Steps: p.mapping.steps}
	p.tree.walk(lead, func(n *region) bool {
		if n.last-n.first >= blocksPerLook && ctx.Err() != nil {
			return false
		}
		for l, i := range p.asked {
			if p.width > boxedWidth || matters(l, steps.Map(n.sharpness*n.gap(p.queries.at(i)))) {
				return true
			}
		}
		return false
	}, visit)
}

// distances returns a block after all steps of the window but a last exponential.
func (p *parzenPanel) distances(block int) []float64 {
	from, weights := p.span(block)
	r, lanes := simd.For[float64](), len(p.nearest)
	lines := p.block[:len(weights)*lanes]
	r.Distances(lines, p.lines, p.values[from*p.width:], p.width, p.width, p.nearest, p.bias[:len(weights)], 1)
	if p.sharpness != nil {
		for k, c := range p.sharpness[from:][:len(weights)] {
			r.Affine(simd.Line(lines, k), simd.Line(lines, k), c, 0)
		}
	}
	if p.without != nil {
		for l, i := range p.asked {
			if k := int(p.without[i]) - from; k >= 0 && k < len(weights) {
				lines[k*lanes+l] = math.Inf(1)
			}
		}
	}
	if len(p.mapping.steps) > 0 {
		p.mapping.applySteps(lines, p.spare)
	}
	return lines
}

// findNearest keeps a running minimum of the distances, and so the maximum of the windows.
func (p *parzenPanel) findNearest(ctx context.Context) {
	for l := range p.nearest {
		p.nearest[l] = math.MaxFloat64
	}
	var lead []float64
	if p.width <= boxedWidth {
		lead = p.queries.at(p.asked[0])
	}
	p.blocks(ctx, lead, func(l int, distance float64) bool { return distance < p.nearest[l] }, func(block int) {
		for lines := p.distances(block); len(lines) > 0; lines = lines[len(p.nearest):] {
			for l, distance := range lines[:len(p.nearest)] {
				if distance < p.nearest[l] {
					p.nearest[l] = distance
				}
			}
		}
	})
}

// sum returns a line of sums of the windows, and then one for each output.
func (p *parzenPanel) sum(ctx context.Context) []float64 {
	sums, decay := p.zeroSums((p.outputs+2)*len(p.nearest)), p.mapping.decay
	matters := func(l int, distance float64) bool { return decay*(distance-p.nearest[l]) > -p.depth-1 }
	if decay == 0 { // the distance has become the window itself
		matters = func(_ int, window float64) bool { return window > 0 }
	}
	p.blocks(ctx, nil, matters, func(block int) { p.addBlock(sums, simd.Line(sums, p.outputs+1), block) })
	return sums
}

// addBlock takes part as scratch space.
func (p *parzenPanel) addBlock(sums, part []float64, block int) {
	r, lines, decay := simd.For[float64](), p.distances(block), p.mapping.decay
	_, weights := p.span(block)
	if p.relative {
		for k := range weights {
			r.Accumulate(simd.Line(lines, k), p.nearest, -1)
		}
	}
	clear(part)
	if decay != 0 {
		r.Windows(part, lines, weights, decay)
	} else {
		r.Sum(part, lines, everyLine, weights)
	}
	if decay != 0 && p.width <= boxedWidth {
		p.dropFaint(part, lines, math.Ldexp(p.masses[block], -int(p.depth)))
	}
	r.Accumulate(sums[:len(part)], part, 1)
	if p.outputs > 0 {
		for _, run := range p.runs[block] {
			r.Sum(simd.Line(sums, run.output+1), lines, run.lines, run.weights)
		}
	}
}

// dropFaint clears the lanes whose part is below least. Any lane that would have
// skipped the block is among them, so its sum is the same in any company.
func (p *parzenPanel) dropFaint(part, lines []float64, least float64) {
	keep, dropped := p.spare[:len(part)], false
	for l, sum := range part {
		if keep[l] = 1; sum < least {
			part[l], keep[l], dropped = 0, 0, true
		}
	}
	for k := 0; dropped && p.outputs > 0 && k < len(lines); k += len(keep) {
		simd.For[float64]().Multiply(lines[k:k+len(keep)], keep)
	}
}
