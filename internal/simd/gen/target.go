package main

import (
	"fmt"
	"math"
	"strings"

	"github.com/mmcloughlin/avo/attr"
	b "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// line is the number of bytes that hold one value for each lane of a panel.
const line = 256

// A target is an instruction set and a precision. The set is AVX2 unless it says otherwise.
type target struct {
	wide bool // AVX-512
	neon bool // described in x86's instructions, and then translated
	size int  // bytes in a float
}

type (
	op          = operand.Op
	instruction = func(...op)
)

// bytes is the size of a vector.
func (t target) bytes() int {
	switch {
	case t.wide:
		return 64
	case t.neon:
		return 16
	}
	return 32
}

// strip is the number of vectors of a line that a tile takes at once. AVX2 has 16 registers, and the others 32.
func (t target) strip() int {
	if t.wide || t.neon {
		return 4
	}
	return 2
}

// sized returns the same instruction set in another precision.
func (t target) sized(size int) target {
	t.size = size
	return t
}

func (t target) vec() reg.VecVirtual {
	switch {
	case t.wide:
		return b.ZMM()
	case t.neon:
		return b.XMM()
	}
	return b.YMM()
}

// pick chooses between the float32 and float64 forms of an instruction.
func (t target) pick(single, double instruction) instruction {
	if t.size == 4 {
		return single
	}
	return double
}

// Operands are in the order of Go's assembler: sub(y, x, z) is z = x − y.
func (t target) add(ops ...op) { t.pick(b.VADDPS, b.VADDPD)(ops...) }
func (t target) sub(ops ...op) { t.pick(b.VSUBPS, b.VSUBPD)(ops...) }
func (t target) mul(ops ...op) { t.pick(b.VMULPS, b.VMULPD)(ops...) }
func (t target) div(ops ...op) { t.pick(b.VDIVPS, b.VDIVPD)(ops...) }
func (t target) min(ops ...op) { t.pick(b.VMINPS, b.VMINPD)(ops...) }
func (t target) max(ops ...op) { t.pick(b.VMAXPS, b.VMAXPD)(ops...) }

// fma(x, y, z) is z += x·y, and horner(c, x, p) is p = p·x + c.
func (t target) fma(ops ...op)    { t.pick(b.VFMADD231PS, b.VFMADD231PD)(ops...) }
func (t target) horner(ops ...op) { t.pick(b.VFMADD213PS, b.VFMADD213PD)(ops...) }

// begin starts a routine. T in the signature stands for the float type.
func (t target) begin(name, signature string) {
	float := fmt.Sprintf("float%d", 8*t.size)
	b.TEXT(fmt.Sprintf("%s%dx%d", name, 8*t.size, t.bytes()/t.size), attr.NOSPLIT, "func"+strings.ReplaceAll(signature, "T", float))
	b.Pragma("noescape")
}

func end() {
	b.VZEROUPPER()
	b.RET()
}

func base(name string) reg.Register    { return b.Load(b.Param(name).Base(), b.GP64()) }
func length(name string) reg.Register  { return b.Load(b.Param(name).Len(), b.GP64()) }
func integer(name string) reg.Register { return b.Load(b.Param(name), b.GP64()) }

func at(pointer reg.Register, offset int) operand.Mem {
	return operand.Mem{Base: pointer, Disp: offset}
}

func clone(r op) reg.Register {
	c := b.GP64()
	b.MOVQ(r, c)
	return c
}

func advance(bytes int, pointers ...reg.Register) {
	for _, p := range pointers {
		b.ADDQ(operand.U32(bytes), p)
	}
}

var labels int

func newLabel() operand.LabelRef {
	labels++
	return operand.LabelRef(fmt.Sprintf("l%d", labels))
}

// while runs body as long as count is at least step, taking step off it each time.
func while(count reg.Register, step int, body func()) {
	top, test := newLabel(), newLabel()
	b.JMP(test)
	b.Label(string(top))
	body()
	b.SUBQ(operand.U32(step), count)
	b.Label(string(test))
	b.CMPQ(count, operand.U32(step))
	b.JGE(top)
}

func (t target) load(m op) reg.VecVirtual {
	v := t.vec()
	b.VMOVUPS(m, v)
	return v
}

func (t target) broadcast(m op) reg.VecVirtual {
	v := t.vec()
	if t.neon {
		t.pick(b.VBROADCASTSS, b.VMOVDDUP)(m, v)
	} else {
		t.pick(b.VBROADCASTSS, b.VBROADCASTSD)(m, v)
	}
	return v
}

// scalar broadcasts a float parameter.
func (t target) scalar(name string) reg.VecVirtual {
	p, err := b.Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	return t.broadcast(p.Addr)
}

func (t target) zeros(n int) []reg.VecVirtual {
	vs := make([]reg.VecVirtual, n)
	for i := range vs {
		vs[i] = t.vec()
		b.VXORPS(vs[i], vs[i], vs[i])
	}
	return vs
}

var tables = map[string]operand.Mem{}

// table returns read-only memory for one vector, whose lane i has the bits value(i).
func (t target) table(name string, value func(i int) uint64) operand.Mem {
	name = fmt.Sprintf("%s_%dx%d", name, 8*t.size, t.bytes()/t.size)
	if _, made := tables[name]; !made {
		tables[name] = b.GLOBL(name, attr.RODATA|attr.NOPTR)
		for i := range t.bytes() / 8 {
			word := value(i)
			if t.size == 4 {
				word = value(2*i)&math.MaxUint32 | value(2*i+1)<<32
			}
			b.DATA(8*i, operand.U64(word))
		}
	}
	return tables[name]
}

// stored returns memory for a vector with the same bits in each lane.
func (t target) stored(value uint64) operand.Mem {
	return t.table(fmt.Sprintf("x%x", value), func(int) uint64 { return value })
}

// bits is stored in a register, except on AVX2, which has too few.
func (t target) bits(value uint64) op {
	switch {
	case t.wide:
		return t.broadcast(target{size: t.size}.stored(value))
	case t.neon:
		return t.load(t.stored(value))
	}
	return t.stored(value)
}

func (t target) floatBits(x float64) uint64 {
	if t.size == 4 {
		return uint64(math.Float32bits(float32(x)))
	}
	return math.Float64bits(x)
}

func (t target) constant(x float64) op { return t.bits(t.floatBits(x)) }

// reduce combines the lanes of all the vectors and stores them as the named result.
func (t target) reduce(combine instruction, result string, vs ...reg.VecVirtual) {
	v := vs[0]
	for _, w := range vs[1:] {
		combine(w, v, v)
	}
	y, x, other := b.YMM(), b.XMM(), b.XMM()
	if t.wide {
		b.VEXTRACTF64X4(operand.U8(1), v, y)
		combine(v.AsY(), y, y)
		v = y
	}
	if t.neon {
		x = v
	} else {
		b.VEXTRACTF128(operand.U8(1), v, x)
		combine(v.AsX(), x, x)
	}
	b.VPSHUFD(operand.U8(0x4e), x, other)
	combine(other, x, x)
	if t.size == 4 {
		b.VPSHUFD(operand.U8(0xb1), x, other)
		combine(other, x, x)
	}
	r, err := b.Return(result).Resolve()
	if err != nil {
		panic(err)
	}
	t.pick(b.VMOVSS, b.VMOVSD)(x, r.Addr)
}
