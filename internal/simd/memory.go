package simd

import (
	"unsafe"

	"github.com/kernfit/kernfit/internal/par"
)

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
	size := int(unsafe.Sizeof(T(0)))
	if n*size < hugePage {
		return aligned[T](n, 64)[:n:n]
	}
	x := aligned[T](n, hugePage)
	adviseHuge(As[uint8](x))
	return x[:n:n]
}

// Mapped returns x, a new slice that will be filled to its capacity, with its pages mapped at once.
// It leaves alone a few pages, which are not worth the call, and megabytes, which threads share out.
func Mapped[T Word](x []T) []T {
	memory := As[uint8](x[:cap(x)])
	if len(memory) >= 8*page && len(memory) < hugePage {
		populate(memory[-uintptr(unsafe.Pointer(&memory[0]))%page:])
	}
	return x
}

// aligned returns at least n zeros, whose bytes start and end at multiples of align.
func aligned[T Word](n, align int) []T {
	size := int(unsafe.Sizeof(T(0)))
	x := make([]T, RoundUp(n*size, align)/size+align/size)
	skip := int(-uintptr(unsafe.Pointer(&x[0]))%uintptr(align)) / size
	return x[skip:][:RoundUp(n*size, align)/size]
}

// Reserve returns an empty slice with room for n values, for a buffer of which
// a short job may use little. Only what [Extend] reaches costs any time. A huge
// page would cost its whole size, and on a virtual machine often far more, so only a buffer of many gets those.
func Reserve[T Word](n int) []T {
	if n*int(unsafe.Sizeof(T(0))) >= 8*hugePage {
		return Make[T](n)[:0]
	}
	return aligned[T](n, page)[:0:n]
}

// Extend returns x, which came from [Reserve], with at least n values. It has
// the new pages mapped at once, which takes a third of the time of faulting on each.
func Extend[T Word](x []T, n int) []T {
	if n <= len(x) {
		return x
	}
	fresh := As[uint8](x[:n])[len(As[uint8](x))/page*page:]
	par.Ranges(len(fresh), 64*page, func(from, to int) { populate(fresh[from:to]) })
	return x[:n]
}

// Grow returns x with length n, in new memory if it does not fit. Its values are arbitrary.
func Grow[T Word](x []T, n int) []T {
	if n > cap(x) {
		return Make[T](max(n, min(2*cap(x), n+hugePage)))[:n]
	}
	return x[:n]
}

// Release gives the system the memory of x, which is a part of a whole of so many values and must not be
// read again. Releasing each part once it is copied keeps a large whole from being held twice.
func Release[T Word](x []T, whole int) {
	const large = 16 << 20 // less is better kept for what is allocated next, since fresh pages are slow
	memory := As[uint8](x)
	if skip := int(-uintptr(unsafe.Pointer(unsafe.SliceData(memory))) % page); whole >= large && len(memory) > skip {
		release(memory[skip:][:(len(memory)-skip)/page*page])
	}
}

const page, hugePage = 4 << 10, 2 << 20
