package simd

import "golang.org/x/sys/unix"

// adviseHuge asks for transparent huge pages. Touching fresh memory in 4 KB
// pages costs more than computing the kernel entries that go into it.
func adviseHuge(memory []byte) {
	_ = unix.Madvise(memory, unix.MADV_HUGEPAGE) // only advice: the memory works without it
}

func populate(memory []byte) {
	_ = unix.Madvise(memory, unix.MADV_POPULATE_WRITE) // before Linux 5.14 it fails, and the pages come one by one
}

func release(memory []byte) {
	if unix.Getpagesize() == page { // a larger page would reach past the end
		_ = unix.Madvise(memory, unix.MADV_DONTNEED) // if it fails, the collector frees them later
	}
}
