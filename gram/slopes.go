package gram

import (
	"math"

	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/kernel"
)

// multiplyBySlope multiplies adjoint by the derivative of a step that took in to out. It overwrites slope and spare.
func multiplyBySlope(adjoint, in, out, slope, spare []float64, step kernel.Step) {
	r := simd.For[float64]()
	switch s := step.(type) {
	case kernel.Affine:
		r.Affine(adjoint, adjoint, s.Scale, 0)
		return
	case kernel.Exp:
		r.Affine(slope, out, s.Rate, 0)
	case kernel.Sqrt:
		invert(slope, out)
		r.Affine(slope, slope, 0.5, 0)
	case kernel.Squash:
		r.Affine(slope, out, -1, 0)
		r.Multiply(slope, out)
		r.Affine(slope, slope, 1, 1)
	case kernel.Power:
		applySteps(slope, in, spare, []kernel.Step{kernel.Power{Degree: s.Degree - 1}, kernel.Affine{Scale: float64(s.Degree)}})
	case kernel.Log1p:
		r.Reciprocal(slope, in, 1)
	case kernel.Damped:
		applySteps(slope, in, spare, []kernel.Step{s.Derivative()})
	case kernel.Cardinal: // (cos πs − sinc s)/s
		r.Affine(slope, in, 1, 0.5)
		r.SinPi(slope, slope)
		r.Accumulate(slope, out, -1)
		invert(spare, in)
		r.Multiply(slope, spare)
	case kernel.SmoothStep:
		for k, x := range in {
			slope[k] = s.Slope(x)
		}
	default:
		for k, x := range in {
			h := 1e-6 * (math.Abs(x) + 1e-3)
			slope[k] = (step.Apply(x+h) - step.Apply(x-h)) / (2 * h)
		}
	}
	r.Multiply(adjoint, slope)
}

// invert sets dst to 1/distance, and to 0 at 0: no parameter moves two equal rows apart.
func invert(dst, distance []float64) {
	r := simd.For[float64]()
	copy(dst, distance)
	r.Multiply(dst, distance)
	r.Reciprocal(dst, dst, 1e-290)
	r.Multiply(dst, distance)
}
