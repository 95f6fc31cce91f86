package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	b "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
)

// An encoding is a NEON instruction in Arm's notation, and its bits when the registers d, n and m
// are all v0. Go's assembler knows few of these instructions, so they are written as words.
type encoding struct {
	text string
	bits uint32
}

// encodings has the NEON instruction that does the job of an x86 one, which is followed by its
// immediate if it has one. The operands are m, n and d, in that order. A missing m is the same as n.
// Where a name ends in PS, the one in PD is derived from it.
var encodings = map[string]encoding{
	"VADDPS":      {"fadd d.4s, n.4s, m.4s", 0x4e20d400},
	"VSUBPS":      {"fsub d.4s, n.4s, m.4s", 0x4ea0d400},
	"VMULPS":      {"fmul d.4s, n.4s, m.4s", 0x6e20dc00},
	"VDIVPS":      {"fdiv d.4s, n.4s, m.4s", 0x6e20fc00},
	"VMINPS":      {"fminnm d.4s, n.4s, m.4s", 0x4ea0c400},
	"VMAXPS":      {"fmaxnm d.4s, n.4s, m.4s", 0x4e20c400},
	"VFMADD231PS": {"fmla d.4s, n.4s, m.4s", 0x4e20cc00},
	"VHADDPS":     {"faddp d.4s, n.4s, m.4s", 0x6e20d400},
	"VSQRTPS":     {"fsqrt d.4s, n.4s", 0x6ea1f800},
	"VROUNDPS 8":  {"frintn d.4s, n.4s", 0x4e218800},
	"VROUNDPS 9":  {"frintm d.4s, n.4s", 0x4e219800},
	"VCMPPS 0":    {"fcmeq d.4s, n.4s, m.4s", 0x4e20e400},
	"VCMPPS 29":   {"fcmge d.4s, n.4s, m.4s", 0x6e20e400},

	"VCVTDQ2PS":  {"scvtf d.4s, n.4s", 0x4e21d800},
	"VCVTPS2PD":  {"fcvtl d.2d, n.2s", 0x0e617800},
	"VCVTPD2PSX": {"fcvtn d.2s, n.2d", 0x0e616800},

	"VPADDD":    {"add d.4s, n.4s, m.4s", 0x4ea08400},
	"VPADDQ":    {"add d.2d, n.2d, m.2d", 0x4ee08400},
	"VPSUBD":    {"sub d.4s, n.4s, m.4s", 0x6ea08400},
	"VPSUBQ":    {"sub d.2d, n.2d, m.2d", 0x6ee08400},
	"VPSLLD 23": {"shl d.4s, n.4s, #23", 0x4f375400},
	"VPSLLD 31": {"shl d.4s, n.4s, #31", 0x4f3f5400},
	"VPSLLQ 52": {"shl d.2d, n.2d, #52", 0x4f745400},
	"VPSLLQ 63": {"shl d.2d, n.2d, #63", 0x4f7f5400},
	"VPSRLD 23": {"ushr d.4s, n.4s, #23", 0x6f290400},
	"VPSRLQ 52": {"ushr d.2d, n.2d, #52", 0x6f4c0400},
	"VANDPS":    {"and d.16b, n.16b, m.16b", 0x4e201c00},
	"VORPS":     {"orr d.16b, n.16b, m.16b", 0x4ea01c00},
	"VXORPS":    {"eor d.16b, n.16b, m.16b", 0x6e201c00},

	"VMOVUPS":      {"orr d.16b, n.16b, m.16b", 0x4ea01c00},
	"VBROADCASTSS": {"dup d.4s, n.s[0]", 0x4e040400},
	"VMOVDDUP":     {"dup d.2d, n.d[0]", 0x4e080400},
	"VUNPCKLPS":    {"zip1 d.4s, n.4s, m.4s", 0x4e803800},
	"VUNPCKHPS":    {"zip2 d.4s, n.4s, m.4s", 0x4e807800},
	"VPSHUFD 78":   {"ext d.16b, n.16b, m.16b, #8", 0x6e004000},
	"VPSHUFD 177":  {"rev64 d.4s, n.4s", 0x4ea00800},

	// These have no counterpart.
	"FMLA_LANE_PS": {"fmla d.4s, n.4s, m.s[0]", 0x4f801000},
	"SDOT":         {"sdot d.4s, n.16b, m.16b", 0x4e809400},
	"SDOT_LANE":    {"sdot d.4s, n.16b, m.4b[0]", 0x4f80e000},
	"CNT":          {"cnt d.16b, n.16b", 0x4e205800},
	"UADDLP":       {"uaddlp d.8h, n.16b", 0x6e202800},
	"UADALP":       {"uadalp d.4s, n.8h", 0x6e606800},
	"BSL":          {"bsl d.16b, n.16b, m.16b", 0x6e601c00},
	"FCVTZS":       {"fcvtzs d.2d, n.2d", 0x4ee1b800},
	"XTN_2S":       {"xtn d.2s, n.2d", 0x0ea12800},
	"XTN_4H":       {"xtn d.4h, n.4s", 0x0e612800},
}

// onNEON adds to a description an instruction that only NEON has. It reads all its operands, and changes the last.
func onNEON(name string, ops ...op) {
	b.Instruction(&ir.Instruction{Opcode: name, Operands: ops, Inputs: ops, Outputs: ops[len(ops)-1:]})
}

func findEncoding(name string) encoding {
	if e, found := encodings[name]; found {
		return e
	}
	e, found := encodings[strings.Replace(name, "PD", "PS", 1)]
	if !found {
		panic(name + " has no NEON form: add it to encodings, or leave its routine out for NEON")
	}
	const double = 1 << 22
	return encoding{strings.NewReplacer(".4s", ".2d", ".s[", ".d[").Replace(e.text), e.bits | double}
}

var registerField = regexp.MustCompile(`\b[dnm]\.`)

// encode returns the word for an instruction on the numbered registers, with its meaning as a comment.
func encode(name string, registers ...int) string {
	e, last := findEncoding(name), len(registers)-1
	text := registerField.ReplaceAllStringFunc(e.text, func(field string) string {
		number := map[string]int{"d.": registers[last], "n.": registers[last-1], "m.": registers[0]}[field]
		e.bits |= uint32(number) << map[string]int{"d.": 0, "n.": 5, "m.": 16}[field]
		return fmt.Sprintf("v%d.", number)
	})
	return fmt.Sprintf("$0x%08x // %s", e.bits, text)
}

// broadcasts has, for each broadcast, the load of its first lane alone.
var broadcasts = map[string]string{"VBROADCASTSS": "VMOVSS", "VMOVDDUP": "VMOVSD"}

// multiplyByLanes drops each broadcast that is only ever a factor. NEON can multiply by one
// lane of a register, and a broadcast would take a turn of the units that multiply.
func multiplyByLanes(f *ir.Function) error {
	byLane := map[string]string{"VFMADD231PS": "FMLA_LANE_PS", "VFMADD231PD": "FMLA_LANE_PD", "SDOT": "SDOT_LANE"}
	users := map[op][]*ir.Instruction{}
	for _, i := range f.Instructions() {
		for _, r := range i.InputRegisters() {
			users[r] = append(users[r], i)
		}
	}
	for _, i := range f.Instructions() {
		if broadcasts[i.Opcode] == "" {
			continue
		}
		factor := i.Operands[1]
		if slices.ContainsFunc(users[factor], func(user *ir.Instruction) bool {
			return byLane[user.Opcode] == "" || user.Operands[2] == factor || user.Operands[0] == user.Operands[1]
		}) {
			continue
		}
		i.Opcode = broadcasts[i.Opcode]
		for _, user := range users[factor] {
			if user.Opcode = byLane[user.Opcode]; user.Operands[1] == factor {
				user.Operands = []op{factor, user.Operands[0], user.Operands[2]}
			}
		}
	}
	return nil
}
