package main

import (
	"math"
	"slices"
	"strings"

	b "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

// The predicates of VCMPPD.
const equal, atLeast = operand.U8(0), operand.U8(29)

// downColumns generates a routine on slices of float64 that are equally long. Its body gets a vector of each, by name.
func (t target) downColumns(name, parameters string, body func(memory map[string]op)) {
	t.begin(name, "("+parameters+" []T)")
	names := strings.Split(parameters, ", ")
	t.inPairs(names, slices.Repeat([]int{8}, len(names)), func(_ int, vectors []operand.Mem) {
		memory := map[string]op{}
		for k, name := range names {
			memory[name] = vectors[k]
		}
		body(memory)
	})
	end()
}

func (t target) columns() {
	t.downColumns("rescale", "dst, x, origin, factor", func(m map[string]op) {
		z := t.load(m["x"])
		t.sub(m["origin"], z, z)
		t.mul(m["factor"], z, z)
		b.VMOVUPS(z, m["dst"])
	})
	t.downColumns("tally", "x, weights, origin, factor, sums, squares, ties, least, most", t.tally)
	t.downColumns("vote", "x, weights, leaders, leads", t.vote)
}

func (t target) tally(m map[string]op) {
	update := func(name string, combine instruction, with op) {
		v := t.vec()
		combine(m[name], with, v)
		b.VMOVUPS(v, m[name])
	}
	x, weight, origin, z, tie := t.load(m["x"]), t.load(m["weights"]), t.load(m["origin"]), t.vec(), t.vec()
	update("least", t.min, x)
	update("most", t.max, x)
	b.VCMPPD(equal, origin, x, tie)
	b.VANDPS(weight, tie, tie)
	update("ties", t.add, tie)
	t.sub(origin, x, z)
	t.mul(m["factor"], z, z)
	t.mul(z, weight, weight)
	update("sums", t.add, weight)
	t.mul(z, weight, weight)
	update("squares", t.add, weight)
}

func (t target) vote(m map[string]op) {
	x, leader, lead, mask := t.load(m["x"]), t.load(m["leaders"]), t.load(m["leads"]), t.vec()
	b.VCMPPD(equal, leader, x, mask)
	b.VANDPS(t.stored(1<<63), mask, mask)
	b.VXORPS(m["weights"], mask, mask) // the weight, negated where x leads
	t.sub(mask, lead, lead)
	b.VCMPPD(atLeast, t.stored(0), lead, mask)
	b.VXORPS(x, leader, leader)
	b.VANDPS(mask, leader, leader)
	b.VXORPS(x, leader, leader) // x where the lead is used up
	b.VMOVUPS(leader, m["leaders"])
	b.VANDPS(t.stored(math.MaxInt64), lead, lead)
	b.VMOVUPS(lead, m["leads"])
}
