//go:build !purego

package simd

import "golang.org/x/sys/cpu"

// Every arm64 processor has NEON. The routines replace their twins one by one, so one without a NEON form is merely slower.
func vectorPaths() []*Path {
	neon := plainPath()
	neon.Name, neon.update = "neon", update64x2

	s := &neon.single
	s.Dots, s.Distances, s.Bits, s.SparseDots = dots32x4, distances32x4, bits32x4, sparseDots32x4
	s.Pack, s.Scatter, s.center, s.lineDots = pack32x4, scatter32x4, center32x4, lineDots32x4
	s.Exp2, s.Sqrt, s.Affine, s.Reciprocal, s.Multiply, s.Accumulate = exp32x4, sqrt32x4, affine32x4, reciprocal32x4, multiply32x4, accumulate32x4
	s.Sum, s.Exp2Sum, s.Windows, s.Exp2Add = sum32x4, exp2Sum32x4, windows32x4, exp2Add32x4
	s.Descend, s.Partner, s.Spin = descend32x4, partner32x4, spin32x4
	s.Log1p, s.SinPi, s.Covary, s.ChiSquares, s.AtMost, s.Fade, s.Asinh = log1p32x4, sinPi32x4, covary32x4, chiSquares32x4, atMost32x4, fade32x4, asinh32x4
	if cpu.ARM64.HasASIMDDP {
		s.Bytes = bytes32x4
	}

	d := &neon.double
	d.Dots, d.Distances, d.SparseDots = dots64x2, distances64x2, sparseDots64x2
	d.Pack, d.Scatter, d.center, d.lineDots = pack64x2, scatter64x2, center64x2, lineDots64x2
	d.Exp2, d.Sqrt, d.Affine, d.Reciprocal, d.Multiply, d.Accumulate = exp64x2, sqrt64x2, affine64x2, reciprocal64x2, multiply64x2, accumulate64x2
	d.Sum, d.Exp2Sum, d.Windows, d.Exp2Add = sum64x2, exp2Sum64x2, windows64x2, exp2Add64x2
	d.Descend, d.Partner, d.Spin = descend64x2, partner64x2, spin64x2
	d.Log1p, d.SinPi, d.Covary, d.ChiSquares, d.AtMost, d.Fade, d.Asinh = log1p64x2, sinPi64x2, covary64x2, chiSquares64x2, atMost64x2, fade64x2, asinh64x2

	r := &neon.rows
	r.zeroIfFinite, r.quantize, r.dot, r.addScaled, r.reflect = zeroIfFinite64x2, quantize64x2, dot64x2, addScaled64x2, reflect64x2
	neon.columns = columnRoutines{rescale64x2, tally64x2, vote64x2}
	return []*Path{neon}
}
