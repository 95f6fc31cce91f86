package smooth

import (
	"math"
	"slices"
	"sync"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/internal/simd"
)

// A lattice gives sums of Gaussian windows in one or two dimensions at a cost
// that does not grow with the rows. They are shared among its nodes by splines,
// the nodes are blurred, and a query is read off by splines again, as in the
// smooth particle mesh of Essmann et al. (1995). The blur is direct, since the
// rounding of a Fourier transform would drown the tails.
type lattice struct {
	// low is the place of the first node. A lattice in one dimension has one line of nodes.
	low   [2]float64
	size  [2]int
	width int
	// whole says that no row lies outside. Otherwise the margin is not to be used.
	whole bool
	sums  []float64
	// trusted marks the nodes near which a sum is within latticeError of itself.
	trusted func() []bool
}

const (
	latticeError = 1e-6
	// latticeRows is the number of rows from which a lattice is worth building, if it has at most nodesPerRow for each.
	latticeRows, nodesPerRow = 1 << 13, 32
	mostNodes                = 1 << 22
	// margin is the number of nodes around the rows.
	margin = reachNodes + splineNodes
)

// newLattice returns nil where a lattice would not pay.
func newLattice(f *frame, rows *data.Set) *lattice {
	if f.width() > 2 || rows.Len() < latticeRows {
		return nil
	}
	l, most := &lattice{width: f.width(), whole: true}, float64(min(mostNodes, nodesPerRow*rows.Len()))
	if !l.cover(boxOf(f, rows.X), most) && !l.coverBulk(f, rows.X, most) {
		return nil
	}
	nodes := l.share(f, rows)
	l.sums = l.blur(nodes, func(float64) float64 { return 1 })
	l.trusted = sync.OnceValue(func() []bool { return l.trust(nodes) })
	return l
}

// boxOf returns the least and the largest of each coordinate.
func boxOf(f *frame, x *data.Matrix) (box [2][2]float64) {
	const grain = 1 << 15
	parts := make([][2][2]float64, (x.Len()+grain-1)/grain)
	par.Ranges(x.Len(), grain, func(from, to int) {
		var z [2]float64
		var part [2][2]float64 // holds the origin, which is among the rows' values
		for i := from; i < to; i++ {
			f.place(z[:f.width()], x.Row(i))
			for j, v := range z {
				if !(v >= part[j][0] && v <= part[j][1]) {
					part[j] = [2]float64{min(part[j][0], v), max(part[j][1], v)}
				}
			}
		}
		parts[from/grain] = part
	})
	for _, part := range parts {
		for j := range box {
			box[j] = [2]float64{min(box[j][0], part[j][0]), max(box[j][1], part[j][1])}
		}
	}
	return box
}

// cover lays the nodes over a box, and reports whether that takes at most so many.
func (l *lattice) cover(box [2][2]float64, most float64) bool {
	l.size[1] = 1
	for j, side := range box[:l.width] {
		size := math.Ceil((side[1]-side[0])/spacing) + 2*margin + 1
		if most /= size; !(most >= 1) {
			return false
		}
		l.low[j], l.size[j] = side[0]-margin*spacing, int(size)
	}
	return true
}

// coverBulk leaves out more and more of the tails, whose rows are few and far between.
func (l *lattice) coverBulk(f *frame, x *data.Matrix, most float64) bool {
	sample, err := f.points(&data.Set{X: evenSample(x, latticeRows)})
	l.whole = false
	var columns [][]float64
	for j := range l.width {
		columns = append(columns, slices.Sorted(slices.Values(cells(dense(sample, l.width), j))))
	}
	for cut := 1; cut < latticeRows/4 && err == nil; cut *= 2 {
		var box [2][2]float64
		for j, values := range columns {
			box[j] = [2]float64{values[cut], values[len(values)-1-cut]}
		}
		if l.cover(box, most) {
			return true
		}
	}
	return false
}

// A stencil is the nodes of one point.
type stencil struct {
	first, lines int
	shares       [2][splineNodes]float64
}

// locate sets the stencil of z, and reports whether z is at least so many nodes from the edge.
func (l *lattice) locate(s *stencil, z []float64, inset float64) bool {
	s.first, s.lines, s.shares[1][0] = 0, 1, 1
	for j, v := range z {
		u := (v - l.low[j]) * (1 / spacing)
		if !(u >= inset && u < float64(l.size[j]-1)-inset) {
			return false
		}
		if first := int(spline(u, &s.shares[j])); j == 0 {
			s.first = first
		} else {
			s.first, s.lines = s.first+first*l.size[0], splineNodes
		}
	}
	return true
}

// share returns the share of the rows' weight at each node.
func (l *lattice) share(f *frame, rows *data.Set) []float64 {
	n, count := rows.Len(), l.size[0]*l.size[1]
	total, _ := sampleSize(rows.Weights, n)
	parts := min(max(1, n/count), 8) // each has a lattice of its own
	return linalg.Sum(parts, 1, count, func(part int, nodes []float64) {
		var s stencil
		z, x, unit := make([]float64, l.width), &s.shares[0], 1/total
		for i := part * n / parts; i < (part+1)*n/parts; i++ {
			if f.place(z, rows.X.Row(i)); !l.locate(&s, z, splineNodes/2) {
				continue
			}
			weight := rows.Weight(i) * unit
			for k, y := range s.shares[1][:s.lines] {
				line, w := (*[splineNodes]float64)(nodes[s.first+k*l.size[0]:]), weight*y
				line[0], line[1], line[2] = line[0]+w*x[0], line[1]+w*x[1], line[2]+w*x[2]
				line[3], line[4], line[5] = line[3]+w*x[3], line[4]+w*x[4], line[5]+w*x[5]
			}
		}
	})
}

// blur convolves the nodes along each dimension with what remains of a Gaussian
// after the two splines, to their sixth cumulant, times a factor of the distance.
func (l *lattice) blur(nodes []float64, factor func(z float64) float64) []float64 {
	sd := math.Sqrt(1 - 2*splineVariance)
	step := spacing / sd
	var taps [2*reachNodes + 1]float64
	for k := range taps {
		z := float64(k-reachNodes) * step
		taps[k] = factor(z) * math.Exp(-z*z/2) / sd * (1 + math.Pow(step, 4)/240*hermite(4, z) - math.Pow(step, 6)/15120*hermite(6, z))
	}
	// A line that runs over into the next meets only its margin.
	for _, stride := range []int{1, l.size[0]}[:l.width] {
		blurred := simd.Make[float64](len(nodes))
		par.Ranges(len(nodes), 1024, func(from, to int) {
			for k, tap := range taps {
				shift := (k - reachNodes) * stride
				if a, b := max(from, -shift), min(to, len(nodes)-shift); a < b {
					simd.AddScaled(blurred[a:b], nodes[a+shift:b+shift], tap)
				}
			}
		})
		nodes = blurred
	}
	return nodes
}

// trust bounds the error at each node. Each of the two splines aliases a window z bandwidths away
// by up to 2ζ(6)·(spacing/2π)⁶·|He₆(z)| of its value, and |He₆(z)| is below 22 + z⁶.
func (l *lattice) trust(nodes []float64) []bool {
	const cutOff = 1e-13 // bounds the windows that are out of reach
	alias := 4.1 * math.Pow(spacing/(2*math.Pi), 6)
	trusted := make([]bool, len(nodes))
	for k, most := range l.blur(nodes, func(z float64) float64 { return 1 + alias*(22+math.Pow(z, 6)) }) {
		trusted[k] = most-l.sums[k]+cutOff < latticeError*l.sums[k]
	}
	return trusted
}

// at returns the weighted mean of the windows at z, if it is known within
// latticeError of itself or, when rough, of the largest such mean.
func (l *lattice) at(z []float64, rough bool) (sum float64, known bool) {
	var s stencil
	inset := float64(margin)
	if l.whole {
		inset = splineNodes / 2
	}
	if !l.locate(&s, z, inset) {
		return 0, rough && l.whole
	}
	for k, y := range s.shares[1][:s.lines] {
		for m, node := range l.sums[s.first+k*l.size[0]:][:splineNodes] {
			sum += y * s.shares[0][m] * node
		}
	}
	return sum, rough || l.trusted()[s.first+(s.lines-1)/2*l.size[0]+2]
}

// logSums sets those of logs that the lattice knows, and returns the other points with their positions.
func (l *lattice) logSums(logs, points []float64, rough bool) (unknown []float64, positions []int) {
	if !rough && len(logs) > 0 {
		l.trusted() // on all threads, before they come to wait for it
	}
	par.Ranges(len(logs), 1024, func(from, to int) {
		for i := from; i < to; i++ {
			logs[i] = math.NaN()
			if sum, known := l.at(points[i*l.width:][:l.width], rough); known {
				logs[i] = math.Log(sum)
			}
		}
	})
	for i, log := range logs {
		if math.IsNaN(log) {
			unknown, positions = append(unknown, points[i*l.width:][:l.width]...), append(positions, i)
		}
	}
	return unknown, positions
}
