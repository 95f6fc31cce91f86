package smooth

import (
	"math"
	"sync"

	"github.com/kernfit/kernfit/data"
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
