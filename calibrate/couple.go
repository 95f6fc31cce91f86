package calibrate

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// A Coupler turns probabilities within pairs of classes into one probability
// per class. With rᵢⱼ the probability of i given i or j, it minimises
// Σ (rⱼᵢpᵢ − rᵢⱼpⱼ)² under Σp = 1, the second method of Wu, Lin and Weng (2004).
// Its zero value works. It holds working space, so each goroutine needs its own.
type Coupler struct{ q, diagonal []float64 }

// MinPairwise keeps a pair's probability from 0 and 1, so that no class is ruled out.
const MinPairwise = 1e-7

// Couple fills p, which has a value per class. pairwise has the probability of
// the first class of each pair, in the order (0,1), (0,2), …, (1,2), ….
func (c *Coupler) Couple(p, pairwise []float64) {
	k := len(p)
	if k == 2 {
		p[0], p[1] = pairwise[0], 1-pairwise[0]
		return
	}
	c.state(p, pairwise)
	// The minimum has (Qp)ᵢ = pᵀQp for every i. Each step makes that hold for one i.
	const maxRounds, tolerance = 200, 1e-8
	sum, value := 1.0, 0.0
	for i := range p {
		value += p[i] * (c.diagonal[i]*p[i] - floats.Dot(c.q[i*k:(i+1)*k], p))
	}
	for moved, round := 1.0, 0; moved > tolerance && round < maxRounds; round++ {
		moved = 0
		for i, d := range c.diagonal {
			pull := floats.Dot(c.q[i*k:(i+1)*k], p)
			next := (max(value, 0)/sum + pull) / d
			step := next - p[i]
			value += step * (d*(p[i]+next) - 2*pull)
			p[i], sum, moved = next, sum+step, max(moved, math.Abs(step)/sum)
		}
	}
	normaliseSum(p)
}

// state writes the objective as pᵀQp, where Q is c.diagonal less c.q, and
// starts p at a guess that is exact when the pairs agree with each other.
func (c *Coupler) state(p, pairwise []float64) {
	k := len(p)
	if len(c.diagonal) != k {
		c.q, c.diagonal = make([]float64, k*k), make([]float64, k)
	}
	clear(c.diagonal)
	clear(p)
	for i := range k {
		for j := i + 1; j < k; j++ {
			r := min(max(pairwise[j-i-1], MinPairwise), 1-MinPairwise)
			c.q[i*k+j], c.q[j*k+i] = r*(1-r), r*(1-r)
			c.diagonal[i] += (1 - r) * (1 - r)
			c.diagonal[j] += r * r
			p[i] += (1 - r) / r
			p[j] += r / (1 - r)
		}
		pairwise, p[i] = pairwise[k-i-1:], 1/(1+p[i])
	}
	normaliseSum(p)
}
