package gram

import (
	"math"

	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/kernel"
)

// noise estimates the rounding error in a kernel matrix's entries.
type noise struct {
	// typical is the error between usual rows, and worst that between the rows farthest from the origin.
	typical, worst float64
	// size is the magnitude of the largest entries.
	size float64
}

// inSum estimates the error in a sum of entries whose coefficients have the
// given Euclidean norm and largest magnitude. Errors add like random numbers,
// and a far row is close to few others.
func (n noise) inSum(norm, largest float64) float64 { return n.typical*norm + n.worst*largest }

// rounding is the root mean square of the relative error of one operation.
func rounding[T simd.Float]() float64 {
	if simd.Size[T]() == 4 {
		return 0x1p-24 / 3
	}
	return 0x1p-53 / 3
}

// radii holds the mean and the largest squared norm of the encoded rows.
type radii struct{ mean, largest float64 }

func radiiOf(norms []float64) (r radii) {
	for _, norm := range norms {
		r.mean += norm / float64(len(norms))
		if norm > r.largest {
			r.largest = norm
		}
	}
	return r
}

// A perturbation returns how far rounding moves the statistic s of two rows with squared norm r2.
type perturbation func(s, r2 float64) float64

// fromDots is the error of a statistic made from a sum of depth products, however small the result.
func fromDots[T simd.Float](depth float64) perturbation {
	return func(_, r2 float64) float64 {
		return rounding[T]()*r2*(2+math.Sqrt(depth)/2) + math.Pow(largest[T](), -2)
	}
}

// fromDifferences is the error of a squared distance whose rows were rounded. Equal rows round alike.
func fromDifferences[T simd.Float](depth float64) perturbation {
	return func(s, r2 float64) float64 {
		return rounding[T]()*(2*math.Sqrt(2*s*r2/depth)+s*math.Sqrt(depth)/2) + math.Pow(largest[T](), -2.3)
	}
}

// noiseOf returns the noise of formulas, by trying the perturbation across the range of the statistic.
func noiseOf[T simd.Float](r radii, move perturbation) func(kernel.Kernel) noise {
	return func(k kernel.Kernel) noise {
		form, farthest := formOf(k), r.largest
		if form.Of == kernel.Dot {
			farthest = 2 * math.Sqrt(r.largest*r.mean) // a usual row, against a new one twice as long as any here
		}
		typical, _ := probe(form, r.mean, rounding[T](), move)
		worst, size := probe(form, farthest, rounding[T](), move)
		return noise{typical, worst, size}
	}
}

func probe(form kernel.Form, r2, unit float64, move perturbation) (worst, size float64) {
	try := func(s float64) {
		// A move too small for float64 to show is magnified, and its effect scaled back.
		delta := move(math.Abs(s), r2)
		step := max(delta, 1e-9*math.Abs(s), math.SmallestNonzeroFloat64) // at s = 0, delta may underflow
		value := form.Map(s)
		worst = max(worst, math.Abs(form.Map(s+step)-value)*delta/step+unit*math.Abs(value))
		size = max(size, math.Abs(value))
	}
	try(0)
	for s, n := 4*r2, 0; n < 24; s, n = s/4, n+1 {
		if form.Of != kernel.Dot {
			try(s)
		} else {
			try(s / 4)
			try(-s / 4)
		}
	}
	if size == 0 {
		size = 1
	}
	return worst, size
}
