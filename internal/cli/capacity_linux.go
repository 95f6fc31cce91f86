package cli

import (
	"golang.org/x/sys/unix"
)

// reservedAddresses is the address space that Go's runtime takes before it holds any data, as measured on amd64.
const reservedAddresses = 1400 << 20

// shellLimit returns the bytes of memory that ulimit -d and ulimit -v leave.
func shellLimit() uint64 {
	data, addresses := unix.Rlimit{Cur: unix.RLIM_INFINITY}, unix.Rlimit{Cur: unix.RLIM_INFINITY}
	_, _ = unix.Getrlimit(unix.RLIMIT_DATA, &data), unix.Getrlimit(unix.RLIMIT_AS, &addresses) // one that cannot be read is none
	const arena = 64 << 20                                                                     // the heap has this much, or the process would not have started
	return min(data.Cur, max(addresses.Cur, reservedAddresses+arena)-reservedAddresses)
}
