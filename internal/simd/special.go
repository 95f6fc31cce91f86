package simd

import "math"

// Special holds the loops that only some kernels, or their gradients, need.
type Special[T Float] struct {
	// Log1p sets dst to log(1 + src), for finite src above −1.
	Log1p func(dst, src []T)
	// SinPi sets dst to sin(π·src), for src from 0. It is 0 where src is too large to have a phase.
	SinPi func(dst, src []T)
	// Covary returns Σ block[r][l]·(x[l] − y[r])·(u[l] − v[r]), over the lanes l and the first len(y) lines r.
	Covary func(block, x, u, y, v []T) T
	// ChiSquares gives Σ (x − y)²/(x + y), for words above 0.
	ChiSquares Product[T]
	// AtMost sets dst to min(src, ceiling).
	AtMost func(dst, src []T, ceiling T)
	// Fade goes down the lines of letters. Each lane's run, from 0, becomes decay·run plus src where
	// letters has the lane's value in the line sought, or else plus floor. Then dst becomes decay·dst + run.
	Fade func(dst, src, letters, sought []T, decay, floor T)
	// Asinh sets dst to the inverse hyperbolic sine of src.
	Asinh func(dst, src []T)
}

func plainSpecial[T Float]() Special[T] {
	return Special[T]{log1p[T], sinPi[T], covary[T], chiSquares[T], atMost[T], fade[T], asinh[T]}
}

func log1p[T Float](dst, src []T) {
	for k, x := range src {
		dst[k] = T(math.Log1p(float64(x)))
	}
}

func asinh[T Float](dst, src []T) {
	for k, x := range src {
		dst[k] = T(math.Asinh(float64(x)))
	}
}

func sinPi[T Float](dst, src []T) {
	for k, x := range src {
		dst[k] = T(math.Sin(math.Pi * (float64(x) - 2*math.RoundToEven(float64(x)/2))))
	}
}

func covary[T Float](block, x, u, y, v []T) (sum T) {
	for r := range y {
		for l, w := range Line(block, r) {
			sum += w * (x[l] - y[r]) * (u[l] - v[r])
		}
	}
	return sum
}

func chiSquares[T Float](block, panel, right []T, depth, stride int, _, rowBias []T, _ T) {
	for r := range rowBias {
		sums := Line(block, r)
		clear(sums)
		for k, y := range right[r*stride:][:depth] {
			for l, x := range Line(panel, k) {
				sums[l] += (x - y) / (x + y) * (x - y)
			}
		}
	}
}

func atMost[T Float](dst, src []T, ceiling T) {
	for k, x := range src {
		dst[k] = min(x, ceiling)
	}
}

func fade[T Float](dst, src, letters, sought []T, decay, floor T) {
	var runs [64]T
	for k, found := range letters {
		run, x := &runs[k%Lanes[T]()], floor
		if found == sought[k%Lanes[T]()] {
			x = src[k]
		}
		*run = decay**run + x
		dst[k] = decay*dst[k] + *run
	}
}
