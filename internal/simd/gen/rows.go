package main

import (
	"math"

	b "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// pack transposes squares of one vector's width, taking their rows from anywhere in the store.
func (t target) pack() {
	t.begin("pack", "(panel, store []T, rows []int32, stride int, flip uint32)")
	side, halves := t.bytes()/t.size, t.bytes()/16
	panel, rows, flip := base("panel"), base("rows"), t.sized(4).scalar("flip")
	while(length("rows"), side, func() {
		pointers, store, stride := make([]reg.Register, side), base("store"), integer("stride")
		for r := range pointers {
			pointers[r] = b.GP64()
			b.MOVLQSX(at(rows, 4*r), pointers[r])
			b.IMULQ(stride, pointers[r])
			b.LEAQ(at(store, 0).Idx(pointers[r], uint8(t.size)), pointers[r])
		}
		out := clone(panel)
		while(stride, side, func() {
			for half := range halves {
				// On AVX2, each vector takes half a row into its low half, and half of the row side/2 further on into its high half.
				square := make([]reg.VecVirtual, side/halves)
				for r := range square {
					square[r] = t.vec()
					b.VMOVUPS(at(pointers[r], 16*half), square[r].AsX())
					if !t.neon {
						b.VINSERTF128(operand.U8(1), at(pointers[r+side/2], 16*half), square[r], square[r])
					}
				}
				for k, column := range t.transposeHalves(square) {
					b.VXORPS(flip, column, column)
					b.VMOVUPS(column, at(out, (half*side/2+k)*line))
				}
			}
			advance(t.bytes(), pointers...)
			advance(side*line, out)
		})
		advance(t.bytes(), panel)
		advance(4*side, rows)
	})
	end()
}

// transposeHalves transposes the square in the vectors' low halves, and that in their high halves.
func (t target) transposeHalves(v []reg.VecVirtual) []reg.VecVirtual {
	weave := func(low, high instruction, x, y op) []reg.VecVirtual {
		l, h := t.vec(), t.vec()
		low(y, x, l)
		high(y, x, h)
		return []reg.VecVirtual{l, h}
	}
	if t.size == 8 {
		return weave(b.VUNPCKLPD, b.VUNPCKHPD, v[0], v[1])
	}
	p, q := weave(b.VUNPCKLPS, b.VUNPCKHPS, v[0], v[1]), weave(b.VUNPCKLPS, b.VUNPCKHPS, v[2], v[3])
	return append(weave(b.VUNPCKLPD, b.VUNPCKHPD, p[0], q[0]), weave(b.VUNPCKLPD, b.VUNPCKHPD, p[1], q[1])...)
}

// inPairs runs body on two vectors of float64 at a time, of the slices that
// names lists with the bytes of their elements. The first slice gives the length.
func (t target) inPairs(names []string, sizes []int, body func(half int, memory []operand.Mem)) {
	var pointers []reg.Register
	for _, name := range names {
		pointers = append(pointers, base(name))
	}
	lanes := t.bytes() / 8
	while(length(names[0]), 2*lanes, func() {
		for half := range 2 {
			var memory []operand.Mem
			for k, p := range pointers {
				memory = append(memory, at(p, lanes*half*sizes[k]))
			}
			body(half, memory)
		}
		for k, p := range pointers {
			advance(2*lanes*sizes[k], p)
		}
	})
}

func (t target) center() {
	t.begin("center", "(dst []T, x, origin []float64) (norm float64)")
	doubles := t.sized(8)
	norm := doubles.zeros(2)
	t.inPairs([]string{"x", "origin", "dst"}, []int{8, 8, t.size}, func(half int, m []operand.Mem) {
		v := doubles.load(m[0])
		doubles.sub(m[1], v, v)
		switch {
		case t.size == 8:
			b.VMOVUPS(v, m[2])
		case t.neon:
			b.VCVTPD2PSX(v, v)
			b.VMOVSD(v, m[2])
			b.VCVTPS2PD(v, v)
		default:
			single := b.XMM()
			b.VCVTPD2PSY(v, single)
			b.VMOVUPS(single, m[2])
			b.VCVTPS2PD(single, v)
		}
		doubles.fma(v, v, norm[half])
	})
	doubles.reduce(doubles.add, "norm", norm...)
	end()
}

func (t target) finite() {
	t.begin("zeroIfFinite", "(x []T) (sum T)")
	sum := t.zeros(2)
	t.inPairs([]string{"x"}, []int{8}, func(half int, m []operand.Mem) {
		v := t.load(m[0])
		t.sub(v, v, v)
		b.VORPS(v, sum[half], sum[half])
	})
	t.reduce(b.VORPS, "sum", sum...)
	end()
}

func (t target) quantize() {
	t.begin("quantize", "(dst []int16, x []T, origin, scale, low, high T) (miss, norm, total T)")
	origin, scale, low, high := t.scalar("origin"), t.scalar("scale"), t.scalar("low"), t.scalar("high")
	miss, norm, total, magnitude := t.zeros(2), t.zeros(2), t.zeros(2), t.bits(math.MaxInt64)
	t.inPairs([]string{"x", "dst"}, []int{8, 2}, func(half int, m []operand.Mem) {
		v, whole := t.load(m[0]), t.vec()
		t.sub(origin, v, v)
		t.mul(scale, v, v)
		b.VROUNDPD(operand.U8(8), v, whole)
		t.max(low, whole, whole)
		t.min(high, whole, whole)
		t.sub(whole, v, v)
		b.VANDPS(magnitude, v, v)
		t.max(v, miss[half], miss[half])
		t.fma(whole, whole, norm[half])
		t.add(whole, total[half], total[half])
		t.storeShorts(whole, m[1])
	})
	t.reduce(t.max, "miss", miss...)
	t.reduce(t.add, "norm", norm...)
	t.reduce(t.add, "total", total...)
	end()
}

// storeShorts stores a vector of whole float64 as int16. It overwrites the vector.
func (t target) storeShorts(whole reg.VecVirtual, m operand.Mem) {
	if t.neon {
		onNEON("FCVTZS", whole, whole)
		onNEON("XTN_2S", whole, whole)
		onNEON("XTN_4H", whole, whole)
		b.VMOVSS(whole, m)
		return
	}
	packed := b.XMM()
	b.VCVTPD2DQY(whole, packed)
	b.VPACKSSDW(packed, packed, packed)
	b.VMOVQ(packed, m)
}

func (t target) dot() {
	t.begin("dot", "(x, y []T) (sum T)")
	sum := t.zeros(2)
	t.inPairs([]string{"x", "y"}, []int{8, 8}, func(half int, m []operand.Mem) {
		t.fma(m[1], t.load(m[0]), sum[half])
	})
	t.reduce(t.add, "sum", sum...)
	end()
}

func (t target) addScaled() {
	t.begin("addScaled", "(dst, x []T, weight T)")
	weight := t.scalar("weight")
	t.inPairs([]string{"x", "dst"}, []int{8, 8}, func(_ int, m []operand.Mem) {
		v := t.load(m[0])
		t.horner(m[1], weight, v)
		b.VMOVUPS(v, m[1])
	})
	end()
}

func (t target) reflect() {
	t.begin("reflect", "(row, v, w, u, image []T, byV, byW, byU T) (sum T)")
	byV, byW, byU, sum := t.scalar("byV"), t.scalar("byW"), t.scalar("byU"), t.zeros(2)
	t.inPairs([]string{"row", "v", "w", "u", "image"}, []int{8, 8, 8, 8, 8}, func(half int, m []operand.Mem) {
		row, change, image := t.load(m[0]), t.vec(), t.load(m[4])
		t.mul(m[1], byW, change)
		t.fma(m[2], byV, change)
		t.sub(change, row, row)
		b.VMOVUPS(row, m[0])
		t.fma(m[3], row, sum[half])
		t.fma(byU, row, image)
		b.VMOVUPS(image, m[4])
	})
	t.reduce(t.add, "sum", sum...)
	end()
}
