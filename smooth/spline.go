package smooth

import "math"

// Many Gaussian windows are as good as a few on a lattice. Each point shares its
// weight among the six nearest nodes by a quintic B-spline, which is itself
// nearly a Gaussian, so that windows at the nodes need only be a little narrower.
const (
	// spacing is the distance between nodes, in bandwidths.
	spacing = 0.2
	// splineVariance is what sharing adds to the variance of a window.
	splineVariance = spacing * spacing / 2
	// reachNodes is 8 bandwidths, where a Gaussian is down to 1e-14.
	reachNodes  = 40
	splineNodes = 6
	// lastNode keeps nodes whole and distinct in a float64.
	lastNode = 1 << 48
)

// spline returns the first of the nodes of a point at u nodes from the origin, and sets their shares.
func spline(u float64, shares *[splineNodes]float64) (first float64) {
	whole := math.Floor(u)
	t := u - whole
	s := 1 - t
	t2, s2 := t*t, s*s
	shares[0], shares[5] = s2*s2*s*(1.0/120), t2*t2*t*(1.0/120)
	shares[1] = 1.0/120 + s*(1.0/24+s*(1.0/12)) + s2*s*(1.0/12+(s-s2)*(1.0/24))
	shares[4] = 1.0/120 + t*(1.0/24+t*(1.0/12)) + t2*t*(1.0/12+(t-t2)*(1.0/24))
	shares[2] = 11.0/20 + t2*(t2*(0.25-t*(1.0/12))-0.5)
	shares[3] = 11.0/20 + s2*(s2*(0.25-s*(1.0/12))-0.5)
	return whole - 2
}

// splinePowers has the same shares as polynomials in the point's place within its cell, lowest power first.
var splinePowers = [splineNodes][splineNodes]float64{
	{1.0 / 120, -1.0 / 24, 1.0 / 12, -1.0 / 12, 1.0 / 24, -1.0 / 120},
	{13.0 / 60, -5.0 / 12, 1.0 / 6, 1.0 / 6, -1.0 / 6, 1.0 / 24},
	{11.0 / 20, 0, -1.0 / 2, 0, 1.0 / 4, -1.0 / 12},
	{13.0 / 60, 5.0 / 12, 1.0 / 6, -1.0 / 6, -1.0 / 6, 1.0 / 12},
	{1.0 / 120, 1.0 / 24, 1.0 / 12, 1.0 / 12, 1.0 / 24, -1.0 / 24},
	{5: 1.0 / 120},
}

// gather shares sorted points, in bandwidths, among nodes. It returns the numbers of the nodes that it used, and their weights.
func gather(c column) (nodes column) {
	var shares [splineNodes]float64
	for i, z := range c.values {
		first := spline(min(max(z/spacing, -lastNode), lastNode), &shares)
		next := first
		if n := len(nodes.values); n > 0 {
			next = max(first, nodes.values[n-1]+1)
		}
		for ; next < first+splineNodes; next++ {
			nodes.values, nodes.weights = append(nodes.values, next), append(nodes.weights, 0)
		}
		for k, share := range shares {
			nodes.weights[len(nodes.weights)-splineNodes+k] += share * c.weight(i)
		}
	}
	return nodes
}

// gatherable reports whether the sorted points are all within the lattice.
func gatherable(sorted []float64) bool {
	return max(-sorted[0], sorted[len(sorted)-1]) < lastNode*spacing
}

// hermite returns Heₙ(z), the polynomial in derivative n of a Gaussian.
func hermite(n int, z float64) float64 {
	previous, current := 0.0, 1.0
	for k := range n {
		previous, current = current, z*current-float64(k)*previous
	}
	return current
}
