package smooth

import (
	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/simd"
)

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
