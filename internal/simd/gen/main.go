// Command gen writes package simd's assembly for amd64. Each routine is
// described once, and generated for AVX-512 and AVX2 in float32 and float64.
// What the routines compute is documented by their plain Go twins.
package main

import "github.com/mmcloughlin/avo/build"

func main() {
	build.ConstraintExpr("!purego")
	for _, t := range []target{{wide: true, size: 4}, {wide: true, size: 8}, {size: 4}, {size: 8}} {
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
		if !t.wide { // these are bound by memory, so AVX2 serves both paths
			t.pack()
			t.center()
			t.lineDots()
		}
	}
	rows := target{size: 8}
	rows.finite()
	rows.quantize()
	rows.dot()
	rows.addScaled()
	rows.update()
	target{wide: true, size: 8}.update()
	build.Generate()
}
