// Command gen writes package simd's assembly. Each routine is described once,
// and generated for AVX-512, AVX2 and NEON in float32 and float64.
// What the routines compute is documented by their plain Go twins.
package main

import (
	"flag"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/pass"
)

func main() {
	neon := flag.Bool("neon", false, "write for arm64, not amd64")
	flag.Parse()
	build.ConstraintExpr("!purego")
	if *neon {
		pass.Compile = pass.Concat(pass.FunctionPass(multiplyByLanes), pass.Compile, pass.Func(translate))
	} else {
		describe(target{wide: true})
	}
	describe(target{neon: *neon})
	build.Generate()
}

// describe adds the routines of one instruction set.
func describe(t target) {
	for _, t.size = range []int{4, 8} {
		for _, p := range t.products() {
			t.product(p)
		}
		t.sparseDots()
		t.maps()
		t.special()
		t.sum()
		t.expSum()
		t.expAdd()
		t.spin()
		t.scatter()
		t.descend()
		t.partner()
		if !t.wide { // these are bound by memory, so AVX2 serves AVX-512 too
			t.pack()
			t.center()
			t.lineDots()
		}
	}
	t.update()
	if !t.wide {
		t.finite()
		t.quantize()
		t.dot()
		t.addScaled()
		t.reflect()
		t.columns()
	}
}
