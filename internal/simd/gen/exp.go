package main

import (
	"math"

	b "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// exp2Series returns the coefficients, lowest first, of a polynomial for 2^f on
// [0, 1] that is exactly 1 at 0. It takes the Taylor series of (2^f − 1)/f and
// cancels its highest terms with Chebyshev polynomials (Lanczos's economisation).
func exp2Series(degree int) []float64 {
	const terms = 20
	series := []float64{math.Ln2}
	for k := 1; k < terms; k++ {
		series = append(series, series[k-1]*math.Ln2/float64(k+1))
	}
	chebyshev := [terms][terms]float64{{1}, {-1, 2}} // shifted to [0, 1]
	for n := 2; n < terms; n++ {
		for k := range n {
			chebyshev[n][k] -= 2*chebyshev[n-1][k] + chebyshev[n-2][k]
			chebyshev[n][k+1] += 4 * chebyshev[n-1][k]
		}
	}
	for n := terms - 1; n >= degree; n-- {
		factor := series[n] / chebyshev[n][n]
		for k := range n {
			series[k] -= factor * chebyshev[n][k]
		}
	}
	return append([]float64{1}, series[:degree]...)
}

// polynomial loads the coefficients, which come lowest first, and returns the code for Horner's rule.
func (t target) polynomial(coefficients []float64) func(x op) reg.VecVirtual {
	series, degree := make([]op, len(coefficients)), len(coefficients)-1
	for k, c := range coefficients {
		if t.neon { // its multiply-add overwrites the coefficient, and a load is cheaper than a copy
			series[k] = t.stored(t.floatBits(c))
		} else {
			series[k] = t.constant(c)
		}
	}
	return func(x op) reg.VecVirtual {
		p := t.load(series[degree])
		for k := degree - 1; k >= 0; k-- {
			if t.neon {
				next := t.load(series[k])
				t.fma(x, p, next)
				p = next
			} else {
				t.horner(series[k], x, p)
			}
		}
		return p
	}
}

// exp2 loads its constants and returns the code for 2^x, which overwrites x.
// Below the floor the result is 0, so that no later product is subnormal.
func (t target) exp2() func(x reg.VecVirtual) reg.VecVirtual { return t.exp2To(11) }

// exp2To is exp2 with a polynomial of the given degree in float64.
func (t target) exp2To(degree64 int) func(x reg.VecVirtual) reg.VecVirtual {
	degree, floor, mantissa := 6, -80.0, 23
	if t.size == 8 {
		degree, floor, mantissa = degree64, -960, 52
	}
	polynomial, lowest := t.polynomial(exp2Series(degree)), t.constant(floor)
	const greaterOrEqual, roundDown = operand.U8(0x1d), operand.U8(9)
	compare := t.pick(b.VCMPPS, b.VCMPPD)
	if t.wide {
		return func(x reg.VecVirtual) reg.VecVirtual {
			keep, f := b.K(), t.vec()
			compare(greaterOrEqual, lowest, x, keep)
			t.pick(b.VREDUCEPS, b.VREDUCEPD)(roundDown, x, f)
			p := polynomial(f)
			if t.size == 4 {
				b.VSCALEFPS_Z(x, p, keep, p)
			} else {
				b.VSCALEFPD_Z(x, p, keep, p)
			}
			return p
		}
	}
	shifter := t.constant(math.Ldexp(1.5, mantissa)) // adding it leaves a whole number in the low bits
	return func(x reg.VecVirtual) reg.VecVirtual {
		keep, whole := t.vec(), t.vec()
		compare(greaterOrEqual, lowest, x, keep)
		if t.size == 4 {
			b.VROUNDPS(roundDown, x, whole)
		} else {
			b.VROUNDPD(roundDown, x, whole)
		}
		t.sub(whole, x, x)
		p := polynomial(x)
		t.add(shifter, whole, whole)
		t.pick(b.VPSLLD, b.VPSLLQ)(operand.U8(mantissa), whole, whole)
		t.pick(b.VPADDD, b.VPADDQ)(whole, p, p)
		b.VANDPS(keep, p, p)
		return p
	}
}
