package main

import (
	b "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// update takes the 32 lines of a square block as 6+6+6+6+4+4, since a group
// of two would leave the multipliers waiting for each other.
func (t target) update() {
	t.begin("update", "(block, panel, right, ahead []T, scale T)")
	block, right, ahead, lines := base("block"), base("right"), base("ahead"), length("block")
	lanes := line / t.size
	for _, group := range []struct{ height, spare int }{{6, 4}, {4, 0}, {1, 0}} {
		b.SUBQ(operand.U32(group.spare*lanes), lines)
		while(lines, group.height*lanes, func() {
			vectors, strip, next := t.strip(), b.GP64(), newLabel()
			b.XORQ(strip, strip)
			b.Label(string(next))
			entry := func(k int) operand.Mem { return at(block, k/vectors*line+k%vectors*t.bytes()).Idx(strip, 1) }
			for k := 0; k < group.height*vectors; k += 64 / t.bytes() {
				b.PREFETCHT1(entry(k)) // worth 4% of a large product
			}
			sums := t.multiplyPanels(right, ahead, strip, group.height, vectors)
			scale := t.scalar("scale")
			for k, sum := range sums {
				t.horner(entry(k), scale, sum)
				b.VMOVUPS(sum, entry(k))
			}
			advance(vectors*t.bytes(), strip)
			b.CMPQ(strip, operand.U32(line))
			b.JLT(next)
			advance(group.height*line, block)
			advance(group.height*t.size, right)
		})
		advance(group.spare*lanes, lines)
	}
	end()
}

// multiplyPanels sums, over the panel's lines, a strip of each times height lanes of the same line of right.
func (t target) multiplyPanels(right, ahead, strip reg.Register, height, vectors int) []reg.VecVirtual {
	sums := t.zeros(height * vectors)
	panel, left := base("panel"), length("panel")
	b.ADDQ(strip, panel)
	right = clone(right)
	while(left, line/t.size, func() {
		b.PREFETCHT1(at(ahead, 0))
		lanes := make([]reg.VecVirtual, vectors)
		for v := range lanes {
			lanes[v] = t.load(at(panel, v*t.bytes()))
		}
		for r := range height {
			y := t.broadcast(at(right, r*t.size))
			for v, x := range lanes {
				t.fma(x, y, sums[r*vectors+v])
			}
		}
		advance(line, panel, right)
		advance(vectors*t.bytes()/6+1, ahead) // a square block takes six groups
	})
	return sums
}

// lineDots takes four lines at a time, whose four sums then make one short vector.
func (t target) lineDots() {
	t.begin("lineDots", "(out, lines, x []T)")
	out, lines, x := base("out"), base("lines"), base("x")
	factors := make([]reg.VecVirtual, line/t.bytes())
	for v := range factors {
		factors[v] = t.load(at(x, v*t.bytes()))
	}
	while(length("out"), 4, func() {
		sums := t.zeros(4)
		for r, sum := range sums {
			for v, factor := range factors {
				t.fma(at(lines, r*line+v*t.bytes()), factor, sum)
			}
		}
		pairs := map[int]func(y, x, z op){4: b.VHADDPS, 8: b.VHADDPD}[t.size]
		pairs(sums[1], sums[0], sums[0])
		pairs(sums[3], sums[2], sums[2])
		var totals []op
		switch {
		case t.neon && t.size == 4:
			pairs(sums[2], sums[0], sums[0])
			totals = []op{sums[0]}
		case t.neon:
			totals = []op{sums[0], sums[2]}
		case t.size == 4:
			pairs(sums[2], sums[0], sums[1])
			b.VEXTRACTF128(operand.U8(1), sums[1], sums[3].AsX())
			t.add(sums[3].AsX(), sums[1].AsX(), sums[1].AsX())
			totals = []op{sums[1].AsX()}
		default:
			b.VPERM2F128(operand.U8(0x20), sums[2], sums[0], sums[1])
			b.VPERM2F128(operand.U8(0x31), sums[2], sums[0], sums[3])
			t.add(sums[3], sums[1], sums[1])
			totals = []op{sums[1]}
		}
		for k, total := range totals {
			t.add(at(out, k*t.bytes()), total, total)
			b.VMOVUPS(total, at(out, k*t.bytes()))
		}
		advance(4*line, lines)
		advance(4*t.size, out)
	})
	end()
}
