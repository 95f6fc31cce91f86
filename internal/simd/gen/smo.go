package main

import (
	b "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// tagMask covers the low bits of a float that carry its position through a
// minimum or maximum. It matches simd.MaxTagged.
const tagMask = 1<<12 - 1

// tagger returns code that puts into each lane's low bits its position among
// the values tagged so far.
func (t target) tagger() func(x reg.VecVirtual) {
	position := t.load(t.table("lanes", func(i int) uint64 { return uint64(i) }))
	step, high := t.bits(uint64(t.bytes()/t.size)), t.bits((^uint64(0)>>(64-8*t.size))&^tagMask)
	return func(x reg.VecVirtual) {
		if t.wide {
			b.VPTERNLOGD(operand.U8(0xec), high, position, x) // x&high | position
		} else {
			b.VANDPS(high, x, x)
			b.VORPS(position, x, x)
		}
		t.pick(b.VPADDD, b.VPADDQ)(step, position, position)
	}
}

// sweep runs body on each vector of the named slices, which are as long as the
// first. Its first argument alternates between 0 and 1, to split chains of dependence.
func (t target) sweep(names []string, body func(chain int, vectors []op)) {
	var pointers []reg.Register
	for _, name := range names {
		pointers = append(pointers, base(name))
	}
	while(length(names[0]), line/t.size, func() {
		for v := range line / t.bytes() {
			var vectors []op
			for _, p := range pointers {
				vectors = append(vectors, at(p, v*t.bytes()))
			}
			body(v%2, vectors)
		}
		advance(line, pointers...)
	})
}

func (t target) descend() {
	t.begin("descend", "(gradient, ki, kj, up []T, step T) (least T)")
	step, tag := t.scalar("step"), t.tagger()
	least := []reg.VecVirtual{t.load(t.constant(3e38)), t.load(t.constant(3e38))}
	t.sweep([]string{"gradient", "ki", "kj", "up"}, func(chain int, m []op) {
		gradient, ki, kj, up := m[0], m[1], m[2], m[3]
		g := t.load(ki)
		t.sub(kj, g, g)
		t.horner(gradient, step, g)
		b.VMOVUPS(g, gradient)
		t.add(up, g, g)
		tag(g)
		t.min(g, least[chain], least[chain])
	})
	t.reduce(t.min, "least", least...)
	end()
}

func (t target) partner() {
	t.begin("partner", "(gradient, down, halfDiagonal, ki []T, gi, halfKii, flat T) (gain, violation T)")
	gi, halfKii, flat, tag := t.scalar("gi"), t.scalar("halfKii"), t.scalar("flat"), t.tagger()
	zero, gain, violation := t.zeros(1)[0], t.zeros(2), t.zeros(2)
	t.sweep([]string{"gradient", "down", "halfDiagonal", "ki"}, func(chain int, m []op) {
		gradient, down, halfDiagonal, ki := m[0], m[1], m[2], m[3]
		slope, curvature := t.load(gradient), t.vec()
		t.add(down, slope, slope)
		t.sub(gi, slope, slope)
		t.max(zero, slope, slope)
		t.max(slope, violation[chain], violation[chain])
		t.add(halfDiagonal, halfKii, curvature)
		t.sub(ki, curvature, curvature)
		t.max(flat, curvature, curvature)
		t.mul(slope, slope, slope)
		switch {
		case t.wide:
			t.pick(b.VRCP14PS, b.VRCP14PD)(curvature, curvature)
			t.mul(curvature, slope, slope)
		case t.size == 4 && !t.neon: // its estimate has only 8 bits
			b.VRCPPS(curvature, curvature)
			t.mul(curvature, slope, slope)
		default:
			t.div(curvature, slope, slope)
		}
		tag(slope)
		t.max(slope, gain[chain], gain[chain])
	})
	t.reduce(t.max, "gain", gain...)
	t.reduce(t.max, "violation", violation...)
	end()
}
