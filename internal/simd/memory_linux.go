package simd

import "syscall"

// adviseHuge asks for transparent huge pages. Touching fresh memory in 4 KB
// pages costs more than computing the kernel entries that go into it.
func adviseHuge(memory []byte) {
	_ = syscall.Madvise(memory, syscall.MADV_HUGEPAGE) // only advice: the memory works without it
}
