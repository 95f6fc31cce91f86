package smooth

import (
	"context"
	"math"
)

// sheatherJones solves h = (R(k) / (n·ψ₄(g(h))))^(1/5), where ψ₄ is the roughness
// of the density's second derivative, estimated at the pilot bandwidth g(h) that suits it.
func sheatherJones(ctx context.Context, c column) float64 {
	spread := c.spread()
	if !(spread > 0) || math.IsInf(spread, 0) {
		return spread
	}
	_, n := sampleSize(c.weights, len(c.values))
	thumb, c := 1.144*math.Pow(n, -0.2), c.sorted()
	least, middle := c.leastBandwidth(thumb*spread)/spread, c.values[len(c.values)/2]
	for i, x := range c.values {
		c.values[i] = (x - middle) / spread
	}
	pilot := 1.357 * math.Pow(roughness(c, 4, 1.24*math.Pow(n, -1.0/7))/-roughness(c, 6, 1.23*math.Pow(n, -1.0/9)), 1.0/7)
	excess := func(logH float64) float64 {
		if ctx.Err() != nil {
			return 0
		}
		return logH + math.Log(2*math.SqrtPi*n*roughness(c, 4, pilot*math.Exp(logH*5/7)))/5
	}
	low, high := math.Log(thumb), math.Log(thumb)
	for excess(high) < 0 {
		low, high = high, high+1
	}
	for excess(low) > 0 {
		if low <= math.Log(least) {
			return least * spread
		}
		low, high = max(low-1, math.Log(least)), low
	}
	return math.Exp(findRoot(excess, low, high, 1e-7)) * spread
}

// roughness returns ψᵣ: the mean, over pairs of the sorted values, of derivative r of a Gaussian of width g.
func roughness(c column, r int, g float64) float64 {
	total, n := sampleSize(c.weights, len(c.values))
	nodes := gather(column{scaled(c.values, 1/g), c.weights})
	sd := math.Sqrt(1 - 2*splineVariance)
	var taps [reachNodes + 1]float64
	for k := range taps {
		z := float64(k) * spacing / sd
		taps[k] = hermite(r, z) * math.Exp(-z*z/2)
	}
	sum := 0.0
	for a, node := range nodes.values {
		near := taps[0] * nodes.weights[a]
		for b := a + 1; b < len(nodes.values) && nodes.values[b]-node <= reachNodes; b++ {
			near += 2 * taps[int(nodes.values[b]-node)] * nodes.weights[b]
		}
		sum += nodes.weights[a] / total * near / total
	}
	return sum * n / (n - 1) / math.Sqrt(2*math.Pi) / math.Pow(sd*g, float64(r+1))
}
