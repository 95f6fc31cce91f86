package smooth

import "math"

// findRoot returns where f, which is negative at low and positive at high, crosses 0.
// It is Ridders's method (1979), which at least halves the range in each step.
func findRoot(f func(float64) float64, low, high, tolerance float64) float64 {
	atLow, atHigh, last := f(low), f(high), math.NaN()
	narrow := func(x float64) float64 {
		y := f(x)
		if y < 0 {
			low, atLow = x, y
		} else {
			high, atHigh = x, y
		}
		return y
	}
	for {
		half, a, b := (high-low)/2, atLow, atHigh
		middle := low + half
		if high-low <= tolerance || middle <= low || middle >= high {
			return middle
		}
		y := narrow(middle)
		if y == 0 {
			return middle
		}
		if guess := middle - half*y/math.Hypot(y, math.Sqrt(-a)*math.Sqrt(b)); guess > low && guess < high {
			if miss := narrow(guess); miss == 0 || math.Abs(guess-last) <= tolerance && math.Abs(miss) < 1e-6*min(-a, b) {
				return guess
			}
			last = guess
		}
	}
}
