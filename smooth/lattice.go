package smooth

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"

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
	margin = reachNodes + 2*splineNodes
)

// A cloud is rows whose coordinates are (x − origin)·factor, with the least and the largest x of each column.
type cloud struct {
	x              *data.Matrix
	weights        []float64
	origin, factor []float64
	least, most    []float64
}

// box returns the coordinates of the given values of each column.
func (c cloud) box(least, most []float64) (box [2]interval) {
	for j, origin := range c.origin {
		box[j] = interval{(least[j] - origin) * c.factor[j], (most[j] - origin) * c.factor[j]}
	}
	return box
}

// newLattice returns nil where a lattice would not pay. The rows are flat, and have one or two columns.
func newLattice(c cloud) *lattice {
	l, most := &lattice{width: c.x.Width(), whole: true}, float64(min(mostNodes, nodesPerRow*c.x.Len()))
	if !l.cover(c.box(c.least, c.most), most) && !l.coverBulk(c, most) {
		return nil
	}
	nodes := l.share(c)
	l.sums = l.blur(nodes, func(float64) float64 { return 1 })
	l.trusted = sync.OnceValue(func() []bool { return l.trust(nodes) })
	return l
}

// cover lays the nodes over a box, and reports whether that takes at most so many.
func (l *lattice) cover(box [2]interval, most float64) bool {
	l.size[1] = 1
	for j, side := range box[:l.width] {
		size := math.Ceil((side.high-side.low)/spacing) + 2*margin + 1
		if most /= size; !(most >= 1) {
			return false
		}
		l.low[j], l.size[j] = side.low-margin*spacing, int(size)
	}
	return true
}

// coverBulk leaves out more and more of the tails, whose rows are few and far between.
func (l *lattice) coverBulk(c cloud, most float64) bool {
	l.whole = false
	var columns [2][]float64
	for j := range l.width {
		columns[j] = column{cells(evenSample(c.x, latticeRows), j), nil}.sorted().values
	}
	for cut := 1; cut < latticeRows/4; cut *= 2 {
		var low, high [2]float64
		for j, values := range columns[:l.width] {
			low[j], high[j] = values[cut], values[len(values)-1-cut]
		}
		if l.cover(c.box(low[:], high[:]), most) {
			return true
		}
	}
	return false
}

// share returns the share of the rows' weight at each node.
func (l *lattice) share(c cloud) []float64 {
	n, count := c.x.Len(), l.size[0]*l.size[1]
	parts := min(max(2, n/count/8), 8) // each has a lattice of its own
	nodes := linalg.Sum(parts, 1, count, func(part int, nodes []float64) {
		if from, to := part*n/parts, (part+1)*n/parts; l.width == 1 {
			l.shareOnLine(nodes, c, from, to)
		} else {
			l.shareOnPlane(nodes, c, from, to)
		}
	})
	total, _ := sampleSize(c.weights, n)
	floats.Scale(1/total, nodes)
	return nodes
}

// An axis turns a column's values into numbers of nodes.
type axis struct{ origin, scale, shift, end float64 }

func (l *lattice) axis(c cloud, j int) axis {
	return axis{c.origin[j], c.factor[j] / spacing, -l.low[j] / spacing, float64(l.size[j] - splineNodes)}
}

// place also reports whether all the value's nodes exist.
func (a axis) place(x float64) (u float64, inside bool) {
	u = (x-a.origin)*a.scale + a.shift
	return u, u >= splineNodes && u < a.end
}

// shareOnLine first sums the powers of the rows' places within each cell, which takes a third of the time of their splines.
func (l *lattice) shareOnLine(nodes []float64, c cloud, from, to int) {
	a, weights, powers := l.axis(c, 0), c.weights, make([][splineNodes]float64, len(nodes))
	for i, x := range c.x.Flat()[from:to] {
		u, inside := a.place(x)
		if !inside {
			continue
		}
		cell := int(u)
		w, p, t := 1.0, &powers[cell], u-float64(cell)
		if weights != nil {
			w = weights[from+i]
		}
		t2, wt := t*t, w*t
		p[0] += w
		p[1] += wt
		p[2] += w * t2
		p[3] += wt * t2
		p[4] += w * t2 * t2
		p[5] += wt * t2 * t2
	}
	for cell, p := range powers {
		for k := 0; k < splineNodes && p[0] > 0; k++ {
			nodes[cell-2+k] += max(0, simd.Dot(splinePowers[k][:], p[:]))
		}
	}
}

func (l *lattice) shareOnPlane(nodes []float64, c cloud, from, to int) {
	var x, y [splineNodes]float64
	a, b, values, weights := l.axis(c, 0), l.axis(c, 1), c.x.Flat(), column{weights: c.weights}
	for i := from; i < to; i++ {
		u, across := a.place(values[2*i])
		v, along := b.place(values[2*i+1])
		if !across || !along {
			continue
		}
		first := int(spline(u, &x)) + int(spline(v, &y))*l.size[0]
		for k, share := range &y {
			line, w := (*[splineNodes]float64)(nodes[first+k*l.size[0]:]), weights.weight(i)*share
			line[0], line[1], line[2] = line[0]+w*x[0], line[1]+w*x[1], line[2]+w*x[2]
			line[3], line[4], line[5] = line[3]+w*x[3], line[4]+w*x[4], line[5]+w*x[5]
		}
	}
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
	inset := float64(margin)
	if l.whole {
		inset = splineNodes / 2
	}
	shares, first, lines := [2][splineNodes]float64{1: {1}}, [2]int{}, 1+(splineNodes-1)*(l.width-1)
	for j, v := range z {
		u := (v - l.low[j]) / spacing
		if !(u >= inset && u < float64(l.size[j]-1)-inset) {
			return 0, rough && l.whole
		}
		first[j] = int(spline(u, &shares[j]))
	}
	corner := first[0] + first[1]*l.size[0]
	for k, y := range shares[1][:lines] {
		for m, node := range l.sums[corner+k*l.size[0]:][:splineNodes] {
			sum += y * shares[0][m] * node
		}
	}
	return sum, rough || l.trusted()[corner+(lines-1)/2*l.size[0]+2]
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
