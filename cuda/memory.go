//go:build linux && (amd64 || arm64)

package cuda

import (
	"math/bits"
	"runtime"
	"slices"
	"sync"
	"unsafe"
	"weak"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/device"
	"github.com/kernfit/kernfit/job"
)

// An address is one in the GPU's memory.
type address uintptr

type buffer struct {
	address
	bytes int
}

// memory holds what outlasts a session, since allocating and freeing stall all streams.
type memory struct {
	sync.Mutex
	spare     []buffer
	residents []resident
}

// A resident is the copy of some rows. Its arrays lie in one allocation, which begins with starts.
type resident struct {
	of                          weak.Pointer[device.Rows]
	starts, values, bias, index address
}

// borrow returns memory that lasts for the session, or 0 for no bytes.
func (s *session) borrow(bytes int) address {
	if bytes == 0 || s.err != nil {
		return 0
	}
	m := &s.memory
	m.Lock()
	defer m.Unlock()
	b := buffer{bytes: bytes}
	if bytes <= s.largestSpare {
		b.bytes = 1 << bits.Len(uint(bytes-1))
	}
	if at := slices.IndexFunc(m.spare, func(spare buffer) bool { return spare.bytes == b.bytes }); at >= 0 {
		b = m.spare[at]
		m.spare = slices.Delete(m.spare, at, at+1)
	} else if b.address = s.allocate(b.bytes); s.err != nil {
		return 0
	}
	s.borrowed = append(s.borrowed, b)
	return b.address
}

func (s *session) giveBack() {
	s.memory.Lock()
	defer s.memory.Unlock()
	for _, b := range s.borrowed {
		if b.bytes <= s.largestSpare {
			s.memory.spare = append(s.memory.spare, b)
		} else {
			s.free(b.address)
		}
	}
}

// keep returns the copy of some rows, which it makes at their first use. They must stay reachable while it is in use.
func (s *session) keep(rows *device.Rows) resident {
	m, r := &s.memory, resident{of: weak.Make(rows)}
	m.Lock()
	defer m.Unlock()
	if at := slices.IndexFunc(m.residents, func(other resident) bool { return other.of == r.of }); at >= 0 {
		return m.residents[at]
	}
	if s.evict(); s.err != nil {
		return r
	}
	// The widest numbers come first, so that all are aligned.
	if r.starts = s.allocate(bytesOf(rows.Starts) + len(rows.Values) + len(rows.Bias) + bytesOf(rows.Index)); s.err != nil {
		return r
	}
	r.values = r.starts + address(bytesOf(rows.Starts))
	r.bias = r.values + address(len(rows.Values))
	r.index = r.bias + address(len(rows.Bias))
	upload(s, r.starts, rows.Starts)
	upload(s, r.values, rows.Values)
	upload(s, r.bias, rows.Bias)
	upload(s, r.index, rows.Index)
	if s.wait(); s.err == nil { // other streams may read them from now on
		m.residents = append(m.residents, r)
	} else {
		s.free(r.starts)
	}
	return r
}

// evict frees the copies of the rows that have been collected. It needs the lock.
func (s *session) evict() {
	s.memory.residents = slices.DeleteFunc(s.memory.residents, func(r resident) bool {
		gone := r.of.Value() == nil
		if gone {
			s.free(r.starts)
		}
		return gone
	})
}

func (s *session) free(at address) { s.note(s.driver.call("cuMemFree", uintptr(at))) }

// allocate frees all that is not in use before it gives up. It needs the lock, and a session that has not failed.
func (s *session) allocate(bytes int) (at address) {
	if s.call("cuMemAlloc", uintptr(unsafe.Pointer(&at)), uintptr(bytes)); !failedWith(s.err, outOfMemory) {
		return at
	}
	s.err = nil
	runtime.GC()
	s.evict()
	for _, b := range s.memory.spare {
		s.free(b.address)
	}
	s.memory.spare = nil
	var free, total int64
	s.call("cuMemGetInfo", uintptr(unsafe.Pointer(&free)), uintptr(unsafe.Pointer(&total)))
	if s.call("cuMemAlloc", uintptr(unsafe.Pointer(&at)), uintptr(bytes)); failedWith(s.err, outOfMemory) {
		s.err = data.Invalid("the data is too large for the GPU: it needs %s more, and %s of %s are free; use the CPU, or fewer rows",
			job.Size(int64(bytes)), job.Size(free), job.Size(total))
	}
	return at
}
