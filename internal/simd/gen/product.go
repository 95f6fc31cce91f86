package main

import (
	b "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A product says how one word of a lane and one word of a right row add to
// their sum, and how a sum becomes an entry of the block.
type product struct {
	name   string
	step   func(lane, right, sum op)
	finish func(sum reg.VecVirtual, laneBias, rowBias, scale op)
	// spare marks a step that needs more than one spare register.
	spare bool
}

func (t target) products() []product {
	all := []product{
		{"dots", func(x, y, sum op) { t.fma(x, y, sum) }, t.finishFloat, false},
		{"distances", func(x, y, sum op) {
			d := t.vec()
			t.sub(x, y, d)
			t.fma(d, d, sum)
		}, func(reg.VecVirtual, op, op, op) {}, false},
	}
	switch {
	case t.size == 8:
		return all
	case t.neon: // 16-bit products would be no faster than floats
		return append(all,
			product{"bytes", func(x, y, sum op) { onNEON("SDOT", x, y, sum) }, t.finishInteger, false},
			product{"bits", func(x, y, sum op) {
				p := t.vec()
				b.VANDPS(x, y, p)
				onNEON("CNT", p, p)
				onNEON("UADDLP", p, p)
				onNEON("UADALP", p, sum)
			}, t.finishInteger, false})
	case !t.wide:
		return append(all, product{"shorts", func(x, y, sum op) {
			p := t.vec()
			b.VPMADDWD(x, y, p)
			b.VPADDD(p, sum, sum)
		}, t.finishInteger, false}, product{"bits", t.countByNibbles, t.finishInteger, true})
	}
	return append(all,
		product{"shorts", func(x, y, sum op) { b.VPDPWSSD(y, x, sum) }, t.finishInteger, false},
		product{"bytes", func(x, y, sum op) { b.VPDPBUSD(y, x, sum) }, t.finishInteger, false},
		product{"bits", func(x, y, sum op) {
			p := t.vec()
			b.VPANDD(x, y, p)
			b.VPOPCNTD(p, p)
			b.VPADDD(p, sum, sum)
		}, t.finishInteger, false})
}

// countByNibbles adds the set bits of x & y to sum. AVX2 has no such instruction, so it looks up each half byte.
func (t target) countByNibbles(x, y, sum op) {
	counts := t.load(t.table("nibbles", func(i int) uint64 { return []uint64{0x02010100, 0x03020201, 0x03020201, 0x04030302}[i%4] }))
	low, high := t.vec(), t.vec()
	b.VPAND(x, y, low)
	b.VPSRLD(operand.U8(4), low, high)
	for _, half := range []op{low, high} {
		b.VPAND(t.bits(0x0f0f0f0f), half, half)
		b.VPSHUFB(half, counts, half)
	}
	b.VPADDB(low, high, low)
	b.VPMADDUBSW(t.bits(0x01010101), low, low)
	b.VPMADDWD(t.bits(0x00010001), low, low)
	b.VPADDD(low, sum, sum)
}

// finishFloat adds the biases to each other first, which keeps the matrix exactly symmetric.
func (t target) finishFloat(sum reg.VecVirtual, laneBias, rowBias, scale op) {
	bias := t.vec()
	t.add(laneBias, rowBias, bias)
	t.horner(bias, scale, sum)
}

func (t target) finishInteger(sum reg.VecVirtual, laneBias, rowBias, scale op) {
	bias := t.vec()
	b.VPADDD(laneBias, rowBias, bias)
	b.VPADDD(sum, sum, sum)
	b.VPSUBD(sum, bias, sum)
	b.VCVTDQ2PS(sum, sum)
	t.mul(scale, sum, sum)
}

// product keeps the sums of six right rows in registers: for all lanes on
// AVX-512, and for one cache line of lanes at a time on the others.
func (t target) product(p product) {
	t.begin(p.name, "(block, panel, right []T, depth, stride int, laneBias, rowBias []T, scale T)")
	w := walk{block: base("block"), right: base("right"), rowBias: base("rowBias"), stride: integer("stride")}
	b.IMUL3Q(operand.U32(t.size), w.stride, w.stride)
	rows := length("rowBias")
	heights := []int{6, 2, 1}
	if p.spare {
		heights[0] = 4
	}
	for _, height := range heights {
		while(rows, height, func() {
			vectors, strip, next := t.strip(), b.GP64(), newLabel()
			b.XORQ(strip, strip)
			b.Label(string(next))
			sums := t.accumulate(p, w, strip, height, vectors)
			t.finish(p, w, strip, sums, vectors)
			advance(vectors*t.bytes(), strip)
			b.CMPQ(strip, operand.U32(line))
			b.JLT(next)

			skip := b.GP64()
			b.IMUL3Q(operand.U32(height), w.stride, skip)
			b.ADDQ(skip, w.right)
			advance(height*line, w.block)
			advance(height*t.size, w.rowBias)
		})
	}
	end()
}

// walk holds the pointers that move down the right rows.
type walk struct{ block, right, rowBias, stride reg.Register }

func (t target) accumulate(p product, w walk, strip reg.Register, height, vectors int) []reg.VecVirtual {
	sums := t.zeros(height * vectors)
	panel, depth := base("panel"), integer("depth")
	b.ADDQ(strip, panel)
	thirds := []reg.Register{clone(w.right)} // each addresses three rows
	if height > 3 {
		lower := b.GP64()
		b.IMUL3Q(operand.U32(3), w.stride, lower)
		b.ADDQ(w.right, lower)
		thirds = append(thirds, lower)
	}
	top := newLabel()
	b.Label(string(top))
	lanes := make([]reg.VecVirtual, vectors)
	for v := range lanes {
		lanes[v] = t.load(at(panel, v*t.bytes()))
	}
	for r := range height {
		word := at(thirds[r/3], 0)
		if r%3 > 0 {
			word = word.Idx(w.stride, uint8(r%3))
		}
		y := t.broadcast(word)
		for v, x := range lanes {
			p.step(x, y, sums[r*vectors+v])
		}
	}
	advance(line, panel)
	advance(t.size, thirds...)
	b.DECQ(depth)
	b.JNZ(top)
	return sums
}

func (t target) finish(p product, w walk, strip reg.Register, sums []reg.VecVirtual, vectors int) {
	laneBias, scale := base("laneBias"), t.scalar("scale")
	for r := range len(sums) / vectors {
		rowBias := t.broadcast(at(w.rowBias, r*t.size))
		for v, sum := range sums[r*vectors : (r+1)*vectors] {
			p.finish(sum, at(laneBias, v*t.bytes()).Idx(strip, 1), rowBias, scale)
			b.VMOVUPS(sum, at(w.block, r*line+v*t.bytes()).Idx(strip, 1))
		}
	}
}

func (t target) sparseDots() {
	t.begin("sparseDots", "(block, panel []T, slots []int32, starts []int, index []int32, values, laneBias, rowBias []T, scale T)")
	block, panel, slots, starts := base("block"), base("panel"), base("slots"), base("starts")
	index, values, laneBias, rowBias := base("index"), base("values"), base("laneBias"), base("rowBias")
	scale := t.scalar("scale")
	while(length("rowBias"), 1, func() {
		sums := t.zeros(line / t.bytes())
		k, top, test := clone(at(starts, 0)), newLabel(), newLabel()
		b.JMP(test)
		b.Label(string(top))
		slot := b.GP64()
		b.MOVLQSX(at(index, 0).Idx(k, 4), slot)
		b.MOVLQSX(at(slots, 0).Idx(slot, 4), slot)
		t.addLine(sums, panel, slot, at(values, 0).Idx(k, uint8(t.size)))
		b.INCQ(k)
		b.Label(string(test))
		b.CMPQ(k, at(starts, 8))
		b.JLT(top)

		bias := t.broadcast(at(rowBias, 0))
		for v, sum := range sums {
			t.finishFloat(sum, at(laneBias, v*t.bytes()), bias, scale)
			b.VMOVUPS(sum, at(block, v*t.bytes()))
		}
		advance(line, block)
		advance(8, starts)
		advance(t.size, rowBias)
	})
	end()
}

// addLine adds weight times the numbered line of lines to sums. It overwrites number.
func (t target) addLine(sums []reg.VecVirtual, lines, number reg.Register, weight op) {
	b.SHLQ(operand.U8(8), number)
	b.ADDQ(lines, number)
	w := t.broadcast(weight)
	for v, sum := range sums {
		t.fma(at(number, v*t.bytes()), w, sum)
	}
}

// spin keeps enough independent sums going to hide the latency of each.
func (t target) spin() {
	t.begin("spin", "(rounds int)")
	sums, x := t.zeros(6*t.strip()), t.zeros(1)[0]
	while(integer("rounds"), 1, func() {
		for range 12 * line / t.bytes() / len(sums) {
			for _, sum := range sums {
				t.fma(x, x, sum)
			}
		}
	})
	end()
}
