//go:build !purego

package simd

import "golang.org/x/sys/cpu"

func vectorPaths() []*Path {
	x := cpu.X86
	if !x.HasAVX2 || !x.HasFMA {
		return nil
	}
	rows := rowRoutines{zeroIfFinite64x4, quantize64x4, dot64x4, addScaled64x4, reflect64x4}
	columns := columnRoutines{rescale64x4, tally64x4, vote64x4}
	avx2 := &Path{"avx2", Routines[float32]{
		Dots: dots32x8, Distances: distances32x8, Shorts: shorts32x8, Bits: bits32x8, SparseDots: sparseDots32x8,
		Pack: pack32x8, Scatter: scatter32x8, center: center32x8, lineDots: lineDots32x8,
		Exp2: exp32x8, Sqrt: sqrt32x8, Affine: affine32x8, Reciprocal: reciprocal32x8, Multiply: multiply32x8, Accumulate: accumulate32x8,
		Sum: sum32x8, Exp2Sum: exp2Sum32x8, Windows: windows32x8, Exp2Add: exp2Add32x8, Descend: descend32x8, Partner: partner32x8, Spin: spin32x8,
		Special: Special[float32]{log1p32x8, sinPi32x8, covary32x8, chiSquares32x8, atMost32x8, fade32x8, asinh32x8},
	}, Routines[float64]{
		Dots: dots64x4, Distances: distances64x4, SparseDots: sparseDots64x4,
		Pack: pack64x4, Scatter: scatter64x4, center: center64x4, lineDots: lineDots64x4,
		Exp2: exp64x4, Sqrt: sqrt64x4, Affine: affine64x4, Reciprocal: reciprocal64x4, Multiply: multiply64x4, Accumulate: accumulate64x4,
		Sum: sum64x4, Exp2Sum: exp2Sum64x4, Windows: windows64x4, Exp2Add: exp2Add64x4, Descend: descend64x4, Partner: partner64x4, Spin: spin64x4,
		Special: Special[float64]{log1p64x4, sinPi64x4, covary64x4, chiSquares64x4, atMost64x4, fade64x4, asinh64x4},
	}, rows, columns, update64x4}
	if !x.HasAVX512F || !x.HasAVX512DQ || !x.HasAVX512VL {
		return []*Path{avx2}
	}
	avx512 := &Path{"avx512", Routines[float32]{
		Dots: dots32x16, Distances: distances32x16, SparseDots: sparseDots32x16,
		Pack: pack32x8, Scatter: scatter32x16, center: center32x8, lineDots: lineDots32x8,
		Exp2: exp32x16, Sqrt: sqrt32x16, Affine: affine32x16, Reciprocal: reciprocal32x16, Multiply: multiply32x16, Accumulate: accumulate32x16,
		Sum: sum32x16, Exp2Sum: exp2Sum32x16, Windows: windows32x16, Exp2Add: exp2Add32x16, Descend: descend32x16, Partner: partner32x16, Spin: spin32x16,
		Special: Special[float32]{log1p32x16, sinPi32x16, covary32x16, chiSquares32x16, atMost32x16, fade32x16, asinh32x16},
	}, Routines[float64]{
		Dots: dots64x8, Distances: distances64x8, SparseDots: sparseDots64x8,
		Pack: pack64x4, Scatter: scatter64x8, center: center64x4, lineDots: lineDots64x4,
		Exp2: exp64x8, Sqrt: sqrt64x8, Affine: affine64x8, Reciprocal: reciprocal64x8, Multiply: multiply64x8, Accumulate: accumulate64x8,
		Sum: sum64x8, Exp2Sum: exp2Sum64x8, Windows: windows64x8, Exp2Add: exp2Add64x8, Descend: descend64x8, Partner: partner64x8, Spin: spin64x8,
		Special: Special[float64]{log1p64x8, sinPi64x8, covary64x8, chiSquares64x8, atMost64x8, fade64x8, asinh64x8},
	}, rows, columns, update64x8}
	if x.HasAVX512VNNI {
		avx512.single.Shorts, avx512.single.Bytes, avx512.single.UnsignedPanel = shorts32x16, bytes32x16, true
	}
	if x.HasAVX512VPOPCNTDQ {
		avx512.single.Bits = bits32x16
	}
	return []*Path{avx512, avx2}
}
