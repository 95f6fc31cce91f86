package simd

import (
	"math"
	"unsafe"
)

func plain[T Float]() Routines[T] {
	return Routines[T]{
		Dots: dots[T], Distances: distances[T], SparseDots: sparseDots[T],
		Pack: pack[T], Scatter: scatter[T], center: center[T], lineDots: lineDots[T],
		Exp2: exp2[T], Sqrt: sqrt[T], Affine: affine[T], Reciprocal: reciprocal[T], Multiply: multiply[T], Accumulate: accumulate[T],
		Sum: sum[T], Exp2Sum: exp2Sum[T], Windows: windows[T], Exp2Add: exp2Add[T], Descend: descend[T], Partner: partner[T],
		Special: plainSpecial[T](),
	}
}

// dots and distances take four lanes at a time, whose sums stay in registers.
func dots[T Float](block, panel, right []T, depth, stride int, laneBias, rowBias []T, scale T) {
	lanes := Lanes[T]()
	for r, bias := range rowBias {
		for l := 0; l < lanes; l += 4 {
			var a, b, c, d T
			for k, y := range right[r*stride:][:depth] {
				x := (*[4]T)(panel[k*lanes+l:])
				a, b, c, d = a+x[0]*y, b+x[1]*y, c+x[2]*y, d+x[3]*y
			}
			for m, dot := range [4]T{a, b, c, d} {
				block[r*lanes+l+m] = scale*dot + (laneBias[l+m] + bias)
			}
		}
	}
}

func distances[T Float](block, panel, right []T, depth, stride int, _, rowBias []T, _ T) {
	lanes := Lanes[T]()
	for r := range rowBias {
		for l := 0; l < lanes; l += 4 {
			var a, b, c, d T
			for k, y := range right[r*stride:][:depth] {
				x := (*[4]T)(panel[k*lanes+l:])
				a, b, c, d = a+(x[0]-y)*(x[0]-y), b+(x[1]-y)*(x[1]-y), c+(x[2]-y)*(x[2]-y), d+(x[3]-y)*(x[3]-y)
			}
			*(*[4]T)(block[r*lanes+l:]) = [4]T{a, b, c, d}
		}
	}
}

func sparseDots[T Float](block, panel []T, slots []int32, starts []int, index []int32, values, laneBias, rowBias []T, scale T) {
	for r, bias := range rowBias {
		sums := Line(block, r)
		clear(sums)
		for k := starts[r]; k < starts[r+1]; k++ {
			if slot := slots[index[k]]; slot > 0 {
				accumulate(sums, Line(panel, int(slot)), values[k])
			}
		}
		for l, dot := range sums {
			sums[l] = scale*dot + (laneBias[l] + bias)
		}
	}
}

func pack[T Float](panel, store []T, rows []int32, stride int, flip uint32) {
	for l, i := range rows {
		for k, word := range store[int(i)*stride:][:stride] {
			panel[k*len(rows)+l] = word
		}
	}
	if flip != 0 {
		words := As[uint32](panel[:stride*len(rows)])
		for k := range words {
			words[k] ^= flip
		}
	}
}

func scatter[T Float](dst, block []T, stride int) {
	for r := range len(block) / Lanes[T]() {
		copy(dst[r*stride:], Line(block, r))
	}
}

func power2[T Float](x T) T {
	floor, ceiling := T(-80), T(127)
	if Size[T]() == 8 {
		floor, ceiling = -960, 1023
	}
	if x < floor {
		return 0
	}
	return T(math.Exp(math.Ln2 * float64(min(x, ceiling))))
}

func exp2[T Float](dst, src []T, rate T) {
	for k, x := range src {
		dst[k] = power2(rate * x)
	}
}

func sqrt[T Float](dst, src []T) {
	for k, x := range src {
		dst[k] = T(math.Sqrt(float64(max(x, 0))))
	}
}

func affine[T Float](dst, src []T, scale, offset T) {
	for k, x := range src {
		dst[k] = scale*x + offset
	}
}

func reciprocal[T Float](dst, src []T, offset T) {
	for k, x := range src {
		dst[k] = 1 / (x + offset)
	}
}

func multiply[T Float](dst, src []T) {
	for k, x := range src {
		dst[k] *= x
	}
}

func accumulate[T Float](dst, src []T, weight T) {
	dst = dst[:len(src)]
	for k, x := range src {
		dst[k] += weight * x
	}
}

func sum[T Float](out []float64, block []T, lines []int32, weights []T) {
	for r, w := range weights {
		for l, x := range Line(block, int(lines[r])) {
			out[l] += float64(w) * float64(x)
		}
	}
}

func exp2Sum[T Float](out []float64, block, weights []T, rate T) {
	for r, w := range weights {
		for l, x := range Line(block, r) {
			out[l] += float64(w) * float64(power2(rate*x))
		}
	}
}

func windows[T Float](out []float64, block, weights []T, rate T) {
	for r, w := range weights {
		line := Line(block, r)
		exp2(line, line, rate)
		for l, x := range line {
			out[l] += float64(w) * float64(x)
		}
	}
}

func exp2Add[T Float](dst, src, _ []T, rate, weight T) {
	for k, x := range src {
		dst[k] += weight * power2(rate*x)
	}
}

func descend[T Float](gradient, ki, kj, up []T, step T) T {
	least, at := T(3e38), 0
	for k := range gradient {
		gradient[k] += step * (ki[k] - kj[k])
		if g := gradient[k] + up[k]; g < least {
			least, at = g, k
		}
	}
	return tag(least, at)
}

func partner[T Float](gradient, down, halfDiagonal, ki []T, gi, halfKii, flat T) (gain, violation T) {
	at := 0
	for k, g := range gradient {
		if slope := g + down[k] - gi; slope > 0 {
			violation = max(violation, slope)
			if g := slope * slope / max(halfDiagonal[k]+halfKii-ki[k], flat); g > gain {
				gain, at = g, k
			}
		}
	}
	return tag(gain, at), violation
}

// MaxTagged bounds the length of the slices of Descend and Partner. Their
// results carry a position in the low 12 bits, so that one vector minimum or
// maximum finds both a value, to three digits, and its place.
const MaxTagged = 1 << 12

// Tag returns the position that a result of Descend or Partner carries.
func Tag[T Float](x T) int {
	if unsafe.Sizeof(x) == 4 {
		return int(math.Float32bits(float32(x)) % MaxTagged)
	}
	return int(math.Float64bits(float64(x)) % MaxTagged)
}

func tag[T Float](x T, position int) T {
	if unsafe.Sizeof(x) == 4 {
		return T(math.Float32frombits(math.Float32bits(float32(x))&^(MaxTagged-1) | uint32(position)))
	}
	return T(math.Float64frombits(math.Float64bits(float64(x))&^(MaxTagged-1) | uint64(position)))
}
