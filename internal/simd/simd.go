// Package simd holds the innermost loops, for AVX-512, AVX2, NEON and in plain
// Go. The plain Go twins define what each routine computes.
//
// The routines work on lines of 256 bytes, which hold one value for each of 64
// lanes in float32, or 32 in float64. A panel is a transposed group of rows:
// lane l of its line k is word k of row l. A block has a line for each of some
// other rows, the right rows, with their entries against the panel's lanes.
//
// The assembly checks no bounds: callers pass slices of the stated lengths.
package simd

//go:generate go -C gen run . -out ../routines_amd64.s -stubs ../routines_amd64.go -pkg simd
//go:generate go -C gen run . -neon -out ../routines_arm64.s -stubs ../routines_arm64.go -pkg simd

import (
	"fmt"
	"os"
	"strings"
	"unsafe"
)

// Float is a precision.
type Float interface{ float32 | float64 }

// Size returns the bytes in a T.
func Size[T Float]() int { return int(unsafe.Sizeof(T(0))) }

// Lanes returns the number of values in a line.
func Lanes[T Float]() int { return 256 / Size[T]() }

// Stride rounds the words of a row up to what [Routines.Pack] needs.
func Stride[T Float](words int) int { return RoundUp(words, 32/Size[T]()) }

// RoundUp returns the least multiple of unit that is at least n.
func RoundUp(n, unit int) int { return (n + unit - 1) / unit * unit }

// A Product fills a block with a line for each of len(rowBias) right rows. Each
// has depth words, at least one, and they lie stride words apart.
type Product[T Float] func(block, panel, right []T, depth, stride int, laneBias, rowBias []T, scale T)

// Routines are the loops of one precision. Slices that are not rows or weights hold whole lines.
type Routines[T Float] struct {
	// Dots gives scale·x·y + (laneBias + rowBias).
	Dots Product[T]
	// Distances gives ‖x − y‖², from differences.
	Distances Product[T]
	// Shorts, Bytes and Bits give scale·(laneBias + rowBias − 2x·y), exact before
	// scaling, where a float32 word is only a container for two int16, four bytes
	// or 32 bits, and a bias for an int32. Each is nil where it would be no faster than Dots.
	Shorts, Bytes, Bits Product[T]
	// UnsignedPanel says that Bytes reads the panel's bytes as unsigned. All other integers are signed.
	UnsignedPanel bool
	// SparseDots is Dots for compressed sparse right rows, whose column j meets the panel's line slots[j].
	SparseDots func(block, panel []T, slots []int32, starts []int, index []int32, values, laneBias, rowBias []T, scale T)

	// Pack fills stride lines of a panel from a line's worth of the store's rows, with the bits of flip inverted.
	Pack func(panel, store []T, rows []int32, stride int, flip uint32)
	// Scatter copies the lines of a block to places stride values apart.
	Scatter func(dst, block []T, stride int)

	// Exp2 sets dst to 2^(rate·src). Results that would soon be subnormal are 0, and those that overflow are huge.
	Exp2 func(dst, src []T, rate T)
	// Sqrt sets dst to √max(src, 0).
	Sqrt func(dst, src []T)
	// Affine sets dst to scale·src + offset.
	Affine func(dst, src []T, scale, offset T)
	// Reciprocal sets dst to 1/(src + offset).
	Reciprocal func(dst, src []T, offset T)
	// Multiply sets dst to dst·src.
	Multiply func(dst, src []T)
	// Accumulate adds weight·src to dst.
	Accumulate func(dst, src []T, weight T)

	// Sum adds to out, which has a value per lane, the weighted sum of the block's numbered lines.
	Sum func(out []float64, block []T, lines []int32, weights []T)
	// Exp2Sum is Exp2, for results up to about 1, and then Sum over the first len(weights) lines.
	Exp2Sum func(out []float64, block, weights []T, rate T)
	// Windows is Exp2Sum that leaves the powers in the block. In float64 they have only 31 bits, which saves a quarter of the time.
	Windows func(out []float64, block, weights []T, rate T)
	// Exp2Add is Exp2 and then Accumulate. Meanwhile it brings next, which is as long as src, into the cache.
	Exp2Add func(dst, src, next []T, rate, weight T)

	// Descend adds step·(ki − kj) to gradient, and returns the least gradient + up, tagged.
	Descend func(gradient, ki, kj, up []T, step T) (least T)
	// Partner returns the largest slope²/curvature, roughly and tagged, and the largest slope, where
	// slope = max(gradient + down − gi, 0) and curvature = max(halfDiagonal + halfKii − ki, flat).
	Partner func(gradient, down, halfDiagonal, ki []T, gi, halfKii, flat T) (gain, violation T)

	// Spin does nothing but 24·Lanes operations of multiplying or adding for each round, to measure the processor's peak.
	// Plain Go has none.
	Spin func(rounds int)
	Special[T]

	center   func(dst []T, x, origin []float64) (norm float64)
	lineDots func(out, lines, x []T)
}

// A Path is the set of routines for one kind of processor.
type Path struct {
	Name    string
	single  Routines[float32]
	double  Routines[float64]
	rows    rowRoutines
	columns columnRoutines
	update  func(block, panel, right, ahead []float64, scale float64)
}

// Variable names the environment variable that forces a path.
const Variable = "KERNFIT_SIMD"

// Paths lists what this processor can run, fastest first.
var Paths = append(vectorPaths(), plainPath())

func plainPath() *Path {
	return &Path{"go", plain[float32](), plain[float64](), plainRows, plainColumns, update}
}

var current, errForced = choose(os.Getenv(Variable))

func choose(name string) (*Path, error) {
	var names []string
	for _, p := range Paths {
		if name == "" || strings.EqualFold(name, p.Name) {
			return p, nil
		}
		names = append(names, p.Name)
	}
	return Paths[0], fmt.Errorf("%s is %q, but this processor runs only %s", Variable, name, strings.Join(names, ", "))
}

// Current returns the path in use, and an error if that is not the one that [Variable] asks for.
func Current() (*Path, error) { return current, errForced }

// Use switches to the path until restore is called. It is for tests, and nothing else may be running.
func (p *Path) Use() (restore func()) {
	previous := current
	current = p
	return func() { current = previous }
}

// For returns the routines in use for a precision.
func For[T Float]() *Routines[T] {
	if r, single := any(&current.single).(*Routines[T]); single {
		return r
	}
	r, _ := any(&current.double).(*Routines[T])
	return r
}
