package main

import (
	b "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A mapping turns a vector of src, and the memory of dst that it will replace, into the result.
type mapping = func(x reg.VecVirtual, dst op) reg.VecVirtual

// each generates a routine that maps src to dst, a line at a time.
func (t target) each(name, parameters string, prepare func() mapping) {
	t.begin(name, "(dst, src []T"+parameters+")")
	apply, dst, src := prepare(), base("dst"), base("src")
	while(length("src"), line/t.size, func() {
		for offset := 0; offset < line; offset += t.bytes() {
			b.VMOVUPS(apply(t.load(at(src, offset)), at(dst, offset)), at(dst, offset))
		}
		advance(line, dst, src)
	})
	end()
}

func (t target) maps() {
	t.each("exp", ", rate T", func() mapping {
		rate, exp2, ceiling := t.scalar("rate"), t.exp2(), t.constant(map[int]float64{4: 127, 8: 1023}[t.size])
		return func(x reg.VecVirtual, _ op) reg.VecVirtual {
			t.mul(rate, x, x)
			t.min(ceiling, x, x)
			return exp2(x)
		}
	})
	t.each("sqrt", "", func() mapping {
		zero := t.zeros(1)[0]
		return func(x reg.VecVirtual, _ op) reg.VecVirtual {
			t.max(zero, x, x)
			t.pick(b.VSQRTPS, b.VSQRTPD)(x, x)
			return x
		}
	})
	t.each("affine", ", scale, offset T", func() mapping {
		scale, offset := t.scalar("scale"), t.scalar("offset")
		return func(x reg.VecVirtual, _ op) reg.VecVirtual {
			t.horner(offset, scale, x)
			return x
		}
	})
	t.each("reciprocal", ", offset T", func() mapping {
		offset, one := t.scalar("offset"), t.load(t.constant(1))
		return func(x reg.VecVirtual, _ op) reg.VecVirtual {
			t.add(offset, x, x)
			t.div(x, one, x)
			return x
		}
	})
	t.each("multiply", "", func() mapping {
		return func(x reg.VecVirtual, dst op) reg.VecVirtual {
			t.mul(dst, x, x)
			return x
		}
	})
	t.each("accumulate", ", weight T", func() mapping {
		weight := t.scalar("weight")
		return func(x reg.VecVirtual, dst op) reg.VecVirtual {
			t.horner(dst, weight, x)
			return x
		}
	})
}

func (t target) sum() {
	t.begin("sum", "(out []float64, block []T, lines []int32, weights []T)")
	block, lines, weights := base("block"), base("lines"), base("weights")
	sums := t.zeros(line / t.bytes())
	while(length("weights"), 1, func() {
		number := b.GP64()
		b.MOVLQSX(at(lines, 0), number)
		t.addLine(sums, block, number, at(weights, 0))
		advance(4, lines)
		advance(t.size, weights)
	})
	t.addOut(sums)
	end()
}

func (t target) expSum() {
	t.sumOfPowers("exp2Sum", t.exp2, false)
	t.sumOfPowers("windows", func() func(reg.VecVirtual) reg.VecVirtual { return t.exp2To(7) }, true)
}

// sumOfPowers generates a weighted sum of a block's exponentials, which it may keep in the block.
func (t target) sumOfPowers(name string, prepare func() func(reg.VecVirtual) reg.VecVirtual, keep bool) {
	t.begin(name, "(out []float64, block, weights []T, rate T)")
	block, weights, rate, exp2 := base("block"), base("weights"), t.scalar("rate"), prepare()
	sums := t.zeros(line / t.bytes())
	while(length("weights"), 1, func() {
		weight := t.broadcast(at(weights, 0))
		for v, sum := range sums {
			x := t.vec()
			t.mul(at(block, v*t.bytes()), rate, x)
			y := exp2(x)
			if keep {
				b.VMOVUPS(y, at(block, v*t.bytes()))
			}
			t.fma(y, weight, sum)
		}
		advance(line, block)
		advance(t.size, weights)
	})
	t.addOut(sums)
	end()
}

func (t target) expAdd() {
	t.begin("exp2Add", "(dst, src, next []T, rate, weight T)")
	dst, src, next := base("dst"), base("src"), base("next")
	rate, weight, exp2 := t.scalar("rate"), t.scalar("weight"), t.exp2()
	while(length("src"), line/t.size, func() {
		for offset := 0; offset < line; offset += t.bytes() {
			if offset%64 == 0 {
				b.PREFETCHT0(at(next, offset))
			}
			x := t.vec()
			t.mul(at(src, offset), rate, x)
			y := exp2(x)
			t.horner(at(dst, offset), weight, y)
			b.VMOVUPS(y, at(dst, offset))
		}
		advance(line, dst, src, next)
	})
	end()
}

// addOut adds the sums to the parameter out, in float64.
func (t target) addOut(sums []reg.VecVirtual) {
	out := base("out")
	for v, sum := range sums {
		if t.size == 8 {
			addTo(at(out, v*t.bytes()), sum)
			continue
		}
		low, high := t.vec(), t.vec()
		switch {
		case t.wide:
			b.VEXTRACTF64X4(operand.U8(1), sum, high.AsY())
			b.VCVTPS2PD(sum.AsY(), low)
			b.VCVTPS2PD(high.AsY(), high)
		case t.neon:
			b.VPSHUFD(operand.U8(0x4e), sum, high)
			b.VCVTPS2PD(sum, low)
			b.VCVTPS2PD(high, high)
		default:
			b.VEXTRACTF128(operand.U8(1), sum, high.AsX())
			b.VCVTPS2PD(sum.AsX(), low)
			b.VCVTPS2PD(high.AsX(), high)
		}
		addTo(at(out, 2*v*t.bytes()), low)
		addTo(at(out, (2*v+1)*t.bytes()), high)
	}
}

func addTo(m operand.Mem, doubles reg.VecVirtual) {
	b.VADDPD(m, doubles, doubles)
	b.VMOVUPS(doubles, m)
}

func (t target) scatter() {
	t.begin("scatter", "(dst, block []T, stride int)")
	dst, block, stride := base("dst"), base("block"), integer("stride")
	while(length("block"), line/t.size, func() {
		for offset := 0; offset < line; offset += t.bytes() {
			b.VMOVUPS(t.load(at(block, offset)), at(dst, offset))
		}
		advance(line, block)
		b.LEAQ(at(dst, 0).Idx(stride, uint8(t.size)), dst)
	})
	end()
}
