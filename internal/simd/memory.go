package simd

import "unsafe"

// A Word is a type of plain bits.
type Word interface {
	Float | int8 | uint8 | int16 | int32 | uint32 | uint64
}

// Line returns line k of a panel or block.
func Line[T Float](lines []T, k int) []T {
	lanes := Lanes[T]()
	return lines[k*lanes : (k+1)*lanes]
}

// As views the memory of x as another type.
func As[To, From Word](x []From) []To {
	n := len(x) * int(unsafe.Sizeof(From(0))) / int(unsafe.Sizeof(To(0)))
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(x))), n)
}

// From returns the n values that start at first, or nil for nil.
func From[T Word](first *T, n int) []T {
	if first == nil {
		return nil
	}
	return unsafe.Slice(first, n)
}

// Make returns n zeros that start on a cache line, since a vector that
// straddles two costs twice as much to load. Large ones get huge pages.
func Make[T Word](n int) []T {
	size, align := int(unsafe.Sizeof(T(0))), 64
	if n*size >= hugePage {
		align = hugePage
	}
	x := make([]T, RoundUp(n*size, align)/size+align/size)
	skip := int(-uintptr(unsafe.Pointer(&x[0]))%uintptr(align)) / size
	if align == hugePage {
		adviseHuge(As[uint8](x[skip:])[:RoundUp(n*size, align)])
	}
	return x[skip : skip+n : skip+n]
}

// Grow returns x with length n, in new memory if it does not fit. Its values are arbitrary.
func Grow[T Word](x []T, n int) []T {
	if n > cap(x) {
		return Make[T](max(n, min(2*cap(x), n+hugePage)))[:n]
	}
	return x[:n]
}

const hugePage = 2 << 20
