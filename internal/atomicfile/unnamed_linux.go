package atomicfile

import (
	"io/fs"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// descriptors has an entry for each open file, by which one without a name can be given one.
const descriptors = "/proc/self/fd/"

// createUnnamed creates a file in dir that vanishes unless it is linked. Its errors call it label.
func createUnnamed(dir, label string, mode fs.FileMode) (*os.File, error) {
	if err := unix.Access(descriptors, unix.X_OK); err != nil {
		return nil, err
	}
	fd, err := unix.Open(dir, unix.O_TMPFILE|unix.O_WRONLY|unix.O_CLOEXEC, uint32(mode))
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), label), nil
}

func link(f *os.File, name string) error {
	return unix.Linkat(unix.AT_FDCWD, descriptors+strconv.Itoa(int(f.Fd())), unix.AT_FDCWD, name, unix.AT_SYMLINK_FOLLOW)
}
