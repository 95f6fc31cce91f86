package mercer

import (
	"math"

	"github.com/kernfit/kernfit/kernel"
)

// A series holds the first Taylor coefficients of a function at 0.
type series []float64

// terms reaches the first negative coefficient of a fractional degree up to 62.
const terms = 64

func constant(c float64) series { return append(series{c}, make(series, terms-1)...) }

// A sum adds terms, and is 0 where they cancel to within rounding, whose sign would mean nothing.
type sum struct{ total, size float64 }

func (s *sum) add(x float64) { s.total, s.size = s.total+x, s.size+math.Abs(x) }

func (s *sum) value() float64 {
	if math.Abs(s.total) <= 1e-12*s.size {
		return 0
	}
	return s.total
}

func (a series) plus(b series) series {
	c := constant(0)
	for n := range c {
		var s sum
		s.add(a[n])
		s.add(b[n])
		c[n] = s.value()
	}
	return c
}

func (a series) times(b series) series {
	c := constant(0)
	for n := range c {
		var s sum
		for k := range n + 1 {
			s.add(a[k] * b[n-k])
		}
		c[n] = s.value()
	}
	return c
}

// compose returns f(a), given f(a₀) and the series of f′(a) as a function of that of f(a).
// Each coefficient of f(a)′ = f′(a)·a′ needs only the lower ones.
func (a series) compose(start float64, slope func(f series) series) series {
	f := constant(start)
	for n := 1; n < terms; n++ {
		var s sum
		for k, c := range slope(f)[:n] {
			s.add(c * a[n-k] * float64(n-k) / float64(n))
		}
		f[n] = s.value()
	}
	return f
}

// power returns a^p, by J. C. P. Miller's recurrence where p is no whole number from 0.
func (a series) power(p float64) series {
	if p >= 0 && p == math.Trunc(p) {
		f := constant(1)
		for bits := int(p); bits > 0; bits, a = bits/2, a.times(a) {
			if bits%2 == 1 {
				f = f.times(a)
			}
		}
		return f
	}
	f := constant(math.Pow(a[0], p))
	for n := 1; n < terms; n++ {
		var s sum
		for k := 1; k <= n; k++ {
			s.add((p*float64(k) - float64(n-k)) * a[k] * f[n-k] / (float64(n) * a[0]))
		}
		f[n] = s.value()
	}
	return f
}

// through returns the series after some steps, unless one is not known or a coefficient overflows.
func (a series) through(steps []kernel.Step) (series, bool) {
	for _, step := range steps {
		singular := false
		switch s := step.(type) {
		case kernel.Affine:
			a = a.times(constant(s.Scale)).plus(constant(s.Offset))
		case kernel.Power:
			a = a.power(float64(s.Degree))
		case kernel.RealPower:
			singular, a = a[0] <= 0, a.power(s.Degree)
		case kernel.Exp:
			a = a.compose(s.Apply(a[0]), func(f series) series { return f.times(constant(s.Rate)) })
		case kernel.Squash:
			secant := 1 / math.Cosh(a[0]) // 1 − tanh² would lose it to rounding
			a = a.compose(s.Apply(a[0]), func(f series) series {
				slope := f.times(f).times(constant(-1))
				slope[0] = secant * secant
				return slope
			})
		default:
			return nil, false
		}
		if singular {
			return constant(math.NaN()), true
		}
		if !(math.Abs(a[terms-1])+math.Abs(a[0]) < math.Inf(1)) {
			return nil, false
		}
	}
	return a, true
}
