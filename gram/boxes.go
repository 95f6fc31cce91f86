package gram

import (
	"math"
	"math/bits"
	"slices"

	"github.com/kernfit/kernfit/internal/par"
)

// boxedWidth is the most columns at which bounding boxes rule out enough blocks to pay.
const boxedWidth = 3

// points are rows of a few numbers, one after another.
type points struct {
	values []float64
	width  int
}

func (p points) at(i int32) []float64 { return p.values[int(i)*p.width:][:p.width] }

// A box bounds the first columns of some points.
type box struct{ low, high [boxedWidth]float64 }

func (p points) box(rows []int32) (b box) {
	copy(b.low[:], p.at(rows[0]))
	b.high = b.low
	for _, i := range rows {
		for j, x := range p.at(i) {
			if x < b.low[j] {
				b.low[j] = x
			} else if x > b.high[j] {
				b.high[j] = x
			}
		}
	}
	return b
}

// gap returns a little less than the squared distance from x to the box, so that rounding cannot put a point nearer.
func (b *box) gap(x []float64) (sum float64) {
	for j, v := range x {
		if v < b.low[j] {
			sum += (b.low[j] - v) * (b.low[j] - v)
		} else if v > b.high[j] {
			sum += (v - b.high[j]) * (v - b.high[j])
		}
	}
	return sum * (1 - 0x1p-40)
}

// sortByPlace puts the rows in Z order, until runs of the given length lie close together. It
// sorts by counting on a grid, and again within each crowded cell, so outliers cost only a pass.
func (p points) sortByPlace(rows []int32, run int) {
	if len(rows) <= run || p.width > boxedWidth {
		return
	}
	b, side := p.box(rows), 0.0
	for j := range p.width {
		side = max(side, b.high[j]-b.low[j])
	}
	levels := max(2, min(16, bits.Len(uint(len(rows)/4)))/p.width)
	scale := (math.Ldexp(1, levels) - 0x1p-10) / side
	if math.IsInf(scale, 0) { // the points are all alike
		return
	}
	spaced := make([]uint16, 1<<levels) // each number with its bits set width apart
	for k := 1; k < len(spaced); k++ {
		spaced[k] = spaced[k>>1]<<p.width | uint16(k&1)
	}
	cells, ends := make([]uint16, len(rows)), make([]int, 1<<(levels*p.width)+1)
	par.Ranges(len(rows), par.Grain(p.width)*8, func(from, to int) {
		for k := from; k < to; k++ {
			for j, x := range p.at(rows[k]) {
				cells[k] |= spaced[int((x-b.low[j])*scale)] << j
			}
		}
	})
	for _, c := range cells {
		ends[int(c)+1]++
	}
	for c := range ends[1:] {
		ends[c+1] += ends[c]
	}
	starts := slices.Clone(ends)
	for k, i := range slices.Clone(rows) {
		rows[ends[cells[k]]] = i
		ends[cells[k]]++
	}
	par.Ranges(len(starts)-1, 256, func(from, to int) {
		for c := from; c < to; c++ {
			p.sortByPlace(rows[starts[c]:ends[c]], run)
		}
	})
}

// A region is a node of a binary tree. It bounds the blocks from first up to, but without, last.
type region struct {
	box
	first, last int
	// sharpness is the least factor on the squared distance to any of its points.
	sharpness   float64
	left, right *region
}

// newTree joins the regions of single blocks.
func newTree(leaves []region) *region {
	if len(leaves) == 1 {
		return &leaves[0]
	}
	a, b := newTree(leaves[:len(leaves)/2]), newTree(leaves[len(leaves)/2:])
	n := &region{first: a.first, last: b.last, sharpness: min(a.sharpness, b.sharpness), left: a, right: b}
	for j := range boxedWidth {
		n.low[j], n.high[j] = min(a.low[j], b.low[j]), max(a.high[j], b.high[j])
	}
	return n
}

// walk visits the blocks below each region that is wanted, in order, or else those nearer to lead first.
func (n *region) walk(lead []float64, wanted func(*region) bool, visit func(block int)) {
	switch {
	case !wanted(n):
	case n.left == nil:
		visit(n.first)
	case lead != nil && n.right.gap(lead) < n.left.gap(lead):
		n.right.walk(lead, wanted, visit)
		n.left.walk(lead, wanted, visit)
	default:
		n.left.walk(lead, wanted, visit)
		n.right.walk(lead, wanted, visit)
	}
}
