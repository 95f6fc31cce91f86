package main

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// avo knows only x86. So for NEON a routine is described on 128-bit vectors, avo gives
// out the registers, and each instruction is then rewritten for arm64. x86's registers
// become R0 to R15 and V0 to V30, which keeps clear of those that Go and macOS reserve.
const (
	spareVector  = 31    // holds an operand that x86 reads from memory
	spareInteger = "R16" // the same, or an address with an index
	poolPointer  = "R17"
)

// text is an operand that is already in the assembler's notation.
type text string

func (t text) Asm() string { return string(t) }

// A translator rewrites one routine.
type translator struct {
	pool     map[string]int // the offsets of the constants
	usesPool bool
	nodes    []ir.Node
}

func translate(file *ir.File) error {
	pool := poolConstants(file)
	for _, f := range file.Functions() {
		t := translator{pool: pool}
		for _, node := range f.Nodes {
			if i, ok := node.(*ir.Instruction); !ok {
				t.nodes = append(t.nodes, node)
			} else if !t.move(i) && !t.integer(i) {
				t.vector(i)
			}
		}
		var start translator
		if t.usesPool {
			start.emit("MOVD", "$constants<>(SB)", poolPointer)
		}
		f.Nodes, f.ISA, f.LocalSize = slices.Concat(start.nodes, t.nodes), nil, 0
	}
	return nil
}

// poolConstants joins the tables into one, since arm64 takes three instructions to load from a symbol.
func poolConstants(file *ir.File) map[string]int {
	pool, offsets := ir.NewStaticGlobal("constants"), map[string]int{}
	pool.Attributes = attr.RODATA | attr.NOPTR
	sections := []ir.Section{pool}
	for _, section := range file.Sections {
		table, ok := section.(*ir.Global)
		if !ok {
			sections = append(sections, section)
			continue
		}
		offsets[table.Symbol.Name] = pool.Size
		for _, datum := range table.Data {
			pool.Append(datum.Value)
		}
	}
	file.Sections = sections
	return offsets
}

func (t *translator) emit(opcode string, operands ...string) {
	i := &ir.Instruction{Opcode: opcode}
	for _, o := range operands {
		i.Operands = append(i.Operands, text(o))
	}
	t.nodes = append(t.nodes, i)
}

func number(r op) int {
	n := int(r.(reg.Physical).PhysicalIndex())
	if n == spareVector {
		panic("a routine needs more vector registers than NEON has")
	}
	return n
}

// name spells an operand for arm64. For memory with an index, it first emits their sum.
func (t *translator) name(o op) string {
	switch o := o.(type) {
	case reg.Physical:
		return fmt.Sprintf("%s%d", map[reg.Kind]string{reg.KindGP: "R", reg.KindVector: "F"}[o.Kind()], number(o))
	case operand.Mem:
		switch {
		case o.Base == reg.FramePointer:
			return o.Asm()
		case o.Base == reg.StaticBase:
			t.usesPool = true
			return fmt.Sprintf("%d(%s)", t.pool[o.Symbol.Name]+o.Disp, poolPointer)
		case o.Index != nil:
			t.emit("ADD", fmt.Sprintf("%s<<%d", t.name(o.Index), bits.TrailingZeros8(o.Scale)), t.name(o.Base), spareInteger)
			return fmt.Sprintf("%d(%s)", o.Disp, spareInteger)
		}
		return fmt.Sprintf("%d(%s)", o.Disp, t.name(o.Base))
	}
	return o.Asm()
}

var moves = map[string]string{"MOVQ": "MOVD", "MOVLQSX": "MOVW", "VMOVUPS": "FMOVQ", "VMOVSS": "FMOVS", "VMOVSD": "FMOVD"}

// move translates loads, stores and copies of integers. It reports whether i is one.
func (t *translator) move(i *ir.Instruction) bool {
	opcode, found := moves[cmp.Or(broadcasts[i.Opcode], i.Opcode)]
	if !found || operand.IsXMM(i.Operands[0]) && operand.IsXMM(i.Operands[1]) {
		return false
	}
	t.emit(opcode, t.name(i.Operands[0]), t.name(i.Operands[1]))
	if broadcasts[i.Opcode] != "" {
		t.emit("WORD", encode(i.Opcode, number(i.Operands[1]), number(i.Operands[1])))
	}
	return true
}

// integers has the instructions for counting and branching, in which %[k]s is x86's operand k.
// Sums and differences set the flags, as they do there.
var integers = map[string][]string{
	"ADDQ": {"ADDS %[1]s, %[2]s"}, "SUBQ": {"SUBS %[1]s, %[2]s"}, "INCQ": {"ADDS $1, %[1]s"}, "DECQ": {"SUBS $1, %[1]s"},
	"XORQ": {"EOR %[1]s, %[2]s"}, "SHLQ": {"LSL %[1]s, %[2]s"}, "CMPQ": {"CMP %[2]s, %[1]s"}, "LEAQ": {"MOVD $%[1]s, %[2]s"},
	"IMULQ": {"MUL %[1]s, %[2]s"}, "IMUL3Q": {"MOVD %[1]s, " + spareInteger, "MUL " + spareInteger + ", %[2]s, %[3]s"},
	"JMP": {"B %[1]s"}, "JGE": {"BGE %[1]s"}, "JLT": {"BLT %[1]s"}, "JNZ": {"BNE %[1]s"}, "RET": {"RET"}, "VZEROUPPER": {},
	"PREFETCHT0": {"PRFM %[1]s, PLDL1KEEP"}, "PREFETCHT1": {"PRFM %[1]s, PLDL2KEEP"},
}

// integer translates an instruction that involves no vector. It reports whether i is one.
func (t *translator) integer(i *ir.Instruction) bool {
	forms, found := integers[i.Opcode]
	if !found {
		return false
	}
	var names []any
	for _, o := range i.Operands {
		name := t.name(o)
		if addressOnly := i.Opcode == "LEAQ" || strings.HasPrefix(i.Opcode, "PREFETCH"); operand.IsMem(o) && !addressOnly {
			if len(i.Outputs) > 0 && operand.IsMem(i.Outputs[0]) {
				panic(i.Opcode + " changes memory, which arm64 cannot")
			}
			t.emit("MOVD", name, spareInteger)
			name = spareInteger
		}
		names = append(names, name)
	}
	for _, form := range forms {
		words := strings.SplitN(fmt.Sprintf(form, names...), " ", 2)
		t.emit(words[0], words[1:]...)
	}
	return true
}

func (t *translator) vector(i *ir.Instruction) {
	name, registers := i.Opcode, []int(nil)
	for _, o := range i.Operands {
		switch o := o.(type) {
		case operand.U8:
			name += fmt.Sprintf(" %d", o)
		case operand.Mem:
			t.emit("FMOVQ", t.name(o), fmt.Sprint("F", spareVector))
			registers = append(registers, spareVector)
		default:
			registers = append(registers, number(o))
		}
	}
	precision, horner := strings.CutPrefix(name, "VFMADD213")
	if !horner {
		t.emit("WORD", encode(name, registers...))
		return
	}
	// NEON can only add a product to its destination.
	c, x, p := registers[0], registers[1], registers[2]
	if c != spareVector {
		t.emit("WORD", encode("VMOVUPS", c, spareVector))
	}
	t.emit("WORD", encode("VFMADD231"+precision, x, p, spareVector))
	t.emit("WORD", encode("VMOVUPS", spareVector, p))
}
