package gram

import (
	"math"
	"math/bits"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/kernel"
)

// A mapping turns lines of a statistic into kernel values.
type mapping[T simd.Float] struct {
	steps []kernel.Step
	// decay is set, in place of a last step, for exp(−rate·s) of a distance: 2^(decay·s).
	// Sums fuse that step, which is most of the time of a narrow row's entry.
	decay T
}

func mappingOf[T simd.Float](k kernel.Kernel) mapping[T] {
	form := formOf(k)
	m := mapping[T]{steps: form.Steps}
	if last := len(form.Steps) - 1; last >= 0 && form.Of != kernel.Dot {
		if e, ok := form.Steps[last].(kernel.Exp); ok && T(e.Rate) < 0 {
			m.steps, m.decay = form.Steps[:last], T(max(e.Rate*math.Log2E, -largest[T]()*largest[T]()))
		}
	}
	return m
}

// apply maps a block in place. spare is at least as long, and is overwritten.
func (m mapping[T]) apply(block, spare []T) {
	m.applySteps(block, spare)
	if m.decay != 0 {
		simd.For[T]().Exp2(block, block, m.decay)
	}
}

// accumulate adds weight times the mapped src to dst, and leaves src as it is.
// next is the following src. spare is at least twice as long, and is overwritten.
func (m mapping[T]) accumulate(dst, src, next, spare []T, weight T) {
	if len(m.steps) > 0 {
		values := spare[:len(src)]
		copy(values, src)
		m.applySteps(values, spare[len(src):])
		src = values
	}
	if m.decay != 0 {
		simd.For[T]().Exp2Add(dst, src, next, m.decay, weight)
	} else {
		simd.For[T]().Accumulate(dst, src, weight)
	}
}

// addSum adds the weighted sum of the block's mapped lines to out. It overwrites block and spare.
func (m mapping[T]) addSum(out []float64, block, spare, weights []T) {
	m.applySteps(block, spare)
	if m.decay != 0 {
		simd.For[T]().Exp2Sum(out, block, weights, m.decay)
	} else {
		simd.For[T]().Sum(out, block, everyLine, weights)
	}
}

var everyLine = data.Positions[int32](0, blockLines)

func (m mapping[T]) applySteps(block, spare []T) { applySteps(block, block, spare, m.steps) }

// applySteps sets dst, which may be src, to the result of the steps. spare is at least as long, and is overwritten.
func applySteps[T simd.Float](dst, src, spare []T, steps []kernel.Step) {
	r, spare := simd.For[T](), spare[:len(dst)]
	if len(steps) == 0 {
		copy(dst, src)
	}
	for _, step := range steps {
		switch s := step.(type) {
		case kernel.Affine:
			r.Affine(dst, src, T(s.Scale), T(s.Offset))
		case kernel.Exp:
			r.Exp2(dst, src, T(max(s.Rate*math.Log2E, -largest[T]()*largest[T]())))
		case kernel.Sqrt:
			r.Sqrt(dst, src)
		case kernel.Log1p:
			r.Log1p(dst, src)
		case kernel.Squash:
			r.Tanh(dst, src)
		case kernel.Within: // a slope so steep that no number lies on it, cut off at 1 and at 0
			r.Affine(dst, src, T(min(1/float64(s), largest[T]()*largest[T]())), -1)
			r.Affine(dst, dst, T(largest[T]()), 0)
			r.AtMost(dst, dst, 1)
			r.Affine(dst, dst, -1, 1)
			r.AtMost(dst, dst, 1)
		case kernel.Power:
			copy(dst, src)
			raise(dst, spare, s.Degree)
		case kernel.Damped:
			damp(dst, src, spare, s)
		case kernel.Cardinal: // the nudge makes 0/0 a 1
			r.Affine(dst, src, 1, T(1/largest[T]()))
			r.Reciprocal(spare, dst, 0)
			r.SinPi(dst, dst)
			r.Multiply(dst, spare)
			r.Affine(dst, dst, 1/math.Pi, 0)
		default:
			for k, x := range src {
				dst[k] = T(step.Apply(float64(x)))
			}
		}
		src = dst
	}
}

// From vanished on, the exponential of a [kernel.Damped] is 0, and its polynomial not yet infinite.
const vanished = 700

// damp sets dst to p(src)·exp(−src), and overwrites x.
func damp[T simd.Float](dst, src, x []T, p kernel.Damped) {
	r := simd.For[T]()
	r.AtMost(x, src, vanished)
	r.Affine(dst, x, 0, T(p[len(p)-1]))
	for k := len(p) - 2; k >= 0; k-- {
		r.Multiply(dst, x)
		r.Affine(dst, dst, 1, T(p[k]))
	}
	r.Exp2(x, x, -math.Log2E)
	r.Multiply(dst, x)
}

// raise takes a whole power by squaring and multiplying.
func raise[T simd.Float](block, base []T, degree int) {
	r := simd.For[T]()
	switch {
	case degree == 0:
		r.Affine(block, block, 0, 1)
	case degree < 0:
		r.Reciprocal(block, block, 0)
		degree = -degree
	}
	copy(base, block)
	for bit := bits.Len(uint(degree)) - 2; bit >= 0; bit-- {
		r.Multiply(block, block)
		if degree>>bit&1 == 1 {
			r.Multiply(block, base)
		}
	}
}
