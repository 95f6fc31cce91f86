package main

import (
	"math"

	b "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// special generates the routines that only some kernels need.
func (t target) special() {
	t.each("log1p", "", func() mapping {
		log1p := t.log1p()
		return func(x reg.VecVirtual, _ op) reg.VecVirtual { return log1p(x) }
	})
	t.asinh()
	t.sinPi()
	t.covary()
	t.fade()
	t.each("atMost", ", ceiling T", func() mapping {
		ceiling := t.scalar("ceiling")
		return func(x reg.VecVirtual, _ op) reg.VecVirtual {
			t.min(ceiling, x, x)
			return x
		}
	})
	t.product(product{name: "chiSquares", spare: true, finish: func(reg.VecVirtual, op, op, op) {}, step: func(x, y, sum op) {
		difference, share := t.vec(), t.vec()
		t.sub(x, y, difference)
		t.add(x, y, share)
		t.div(share, difference, share)
		t.fma(difference, share, sum)
	}})
}

// format returns the bits in the mantissa, and the bias of the exponent.
func (t target) format() (mantissa int, bias uint64) {
	if t.size == 4 {
		return 23, 127
	}
	return 52, 1023
}

// oddSeries loads its constants and returns the code for Σ coefficient(k)·x^(2k+1).
func (t target) oddSeries(terms int, coefficient func(k float64) float64) func(x op) reg.VecVirtual {
	series := make([]float64, terms)
	for k := range series {
		series[k] = coefficient(float64(k))
	}
	polynomial := t.polynomial(series)
	return func(x op) reg.VecVirtual {
		square := t.vec()
		t.mul(x, x, square)
		p := polynomial(square)
		t.mul(x, p, p)
		return p
	}
}

// log1p writes 1 + x as 2^e·(1 + f), with 1 + f within √2 of 1, and sums the series of 2·atanh(f/(f + 2)).
func (t target) log1p() func(x reg.VecVirtual) reg.VecVirtual {
	mantissa, bias := t.format()
	atanh := t.oddSeries(map[int]int{4: 5, 8: 11}[t.size], func(k float64) float64 { return 2 / (2*k + 1) })
	one, two, ln2, root := t.constant(1), t.constant(2), t.constant(math.Ln2), t.load(t.constant(math.Sqrt2))
	exponent, mirror := t.bits((2*bias+1)<<mantissa), t.load(t.bits(2*bias<<mantissa))
	whole, biased := t.constant(math.Ldexp(1, mantissa)), t.constant(math.Ldexp(1, mantissa)+float64(bias))
	return func(x reg.VecVirtual) reg.VecVirtual {
		e, inverse, f := t.load(root), t.vec(), t.vec()
		t.fma(x, root, e)
		b.VANDPS(exponent, e, e)
		t.pick(b.VPSUBD, b.VPSUBQ)(e, mirror, inverse) // 2^−e
		t.pick(b.VPSRLD, b.VPSRLQ)(operand.U8(mantissa), e, e)
		b.VORPS(whole, e, e)
		t.sub(biased, e, e)
		t.sub(one, inverse, f)
		t.fma(x, inverse, f) // exactly x where e is 0
		t.add(two, f, x)
		t.div(x, f, f)
		p := atanh(f)
		t.fma(ln2, e, p)
		return p
	}
}

// asinh is ±log(1 + a + a·t), where a = |x| and t = a/(1 + √(1 + a²)). t is 1 long before a² overflows.
func (t target) asinh() {
	t.each("asinh", "", func() mapping {
		log1p, magnitude, one, large := t.log1p(), t.stored(1<<(8*t.size-1)-1), t.stored(t.floatBits(1)), t.stored(t.floatBits(1e18))
		return func(x reg.VecVirtual, _ op) reg.VecVirtual {
			a, ratio, root := t.vec(), t.vec(), t.vec()
			b.VANDPS(magnitude, x, a)
			b.VXORPS(a, x, x) // the sign
			t.min(t.load(large), a, ratio)
			t.mul(ratio, ratio, root)
			t.add(t.load(one), root, root)
			t.pick(b.VSQRTPS, b.VSQRTPD)(root, root)
			t.add(t.load(one), root, root)
			t.div(root, ratio, ratio)
			t.fma(a, ratio, a)
			y := log1p(a)
			b.VORPS(x, y, y)
			return y
		}
	})
}

// sinPi takes off the nearest whole number, whose lowest bit is the sign.
func (t target) sinPi() {
	t.each("sinPi", "", func() mapping {
		mantissa, _ := t.format()
		sine := t.oddSeries(map[int]int{4: 7, 8: 11}[t.size], func(k float64) float64 {
			return math.Pi * math.Pow(-math.Pi*math.Pi, k) / math.Gamma(2*k+2)
		})
		shifter, ceiling := t.constant(math.Ldexp(1.5, mantissa)), t.constant(math.Ldexp(1, mantissa-2))
		return func(x reg.VecVirtual, _ op) reg.VecVirtual {
			sign, whole := t.vec(), t.vec()
			t.min(ceiling, x, x)
			t.add(shifter, x, sign)
			t.sub(shifter, sign, whole)
			t.sub(whole, x, x)
			t.pick(b.VPSLLD, b.VPSLLQ)(operand.U8(8*t.size-1), sign, sign)
			p := sine(x)
			b.VXORPS(sign, p, p)
			return p
		}
	})
}

func (t target) covary() {
	t.begin("covary", "(block, x, u, y, v []T) (sum T)")
	vectors := t.strip()
	sums := t.zeros(vectors)
	for strip := 0; strip < line; strip += vectors * t.bytes() {
		block, x, u, y, v := base("block"), base("x"), base("u"), base("y"), base("v")
		var xs, us []reg.VecVirtual
		for k := range vectors {
			xs, us = append(xs, t.load(at(x, strip+k*t.bytes()))), append(us, t.load(at(u, strip+k*t.bytes())))
		}
		while(length("y"), 1, func() {
			ys, vs := t.broadcast(at(y, 0)), t.broadcast(at(v, 0))
			for k, sum := range sums {
				first, second := t.vec(), t.vec()
				t.sub(ys, xs[k], first)
				t.sub(vs, us[k], second)
				t.mul(at(block, strip+k*t.bytes()), first, first)
				t.fma(first, second, sum)
			}
			advance(line, block)
			advance(t.size, y, v)
		})
	}
	t.reduce(t.add, "sum", sums...)
	end()
}

func (t target) fade() {
	t.begin("fade", "(dst, src, letters, sought []T, decay, floor T)")
	dst, src, letters, sought := base("dst"), base("src"), base("letters"), base("sought")
	decay, floor, runs := t.scalar("decay"), t.scalar("floor"), t.zeros(line/t.bytes())
	held := make([]op, len(runs))
	for v := range held {
		if held[v] = at(sought, v*t.bytes()); t.wide { // the others have too few registers
			held[v] = t.load(held[v])
		}
	}
	while(length("letters"), line/t.size, func() {
		for v, run := range runs {
			offset := v * t.bytes()
			x := t.load(at(letters, offset))
			switch {
			case t.wide:
				match := b.K()
				t.pick(b.VCMPPS, b.VCMPPD)(equal, held[v], x, match)
				t.pick(b.VBLENDMPS, b.VBLENDMPD)(at(src, offset), floor, match, x)
			case t.neon:
				t.pick(b.VCMPPS, b.VCMPPD)(equal, held[v], x, x)
				onNEON("BSL", floor, at(src, offset), x)
			default:
				t.pick(b.VCMPPS, b.VCMPPD)(equal, held[v], x, x)
				b.VBLENDVPS(x, at(src, offset), floor, x)
			}
			t.horner(x, decay, run)
			sum := t.load(at(dst, offset))
			t.horner(run, decay, sum)
			b.VMOVUPS(sum, at(dst, offset))
		}
		advance(line, dst, src, letters)
	})
	end()
}
