//go:build linux && (amd64 || arm64)

package cuda

import (
	"cmp"
	"context"
	"runtime"
	"unsafe"
)

// A session is one operation, on one thread and its stream. After its first error, its calls do nothing.
type session struct {
	*gpu
	ctx      context.Context
	err      error
	borrowed []buffer
}

// do runs work in a session, and waits for the GPU. The driver keeps a current context for each thread.
func (g *gpu) do(ctx context.Context, work func(s *session)) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := g.call("cuCtxPushCurrent", g.context); err != nil {
		return err
	}
	s := &session{gpu: g, ctx: ctx, err: ctx.Err()}
	work(s)
	var popped uintptr
	s.note(g.call("cuStreamSynchronize", 0)) // even after an error, since the buffers may still be in use
	s.giveBack()
	s.note(g.call("cuCtxPopCurrent", uintptr(unsafe.Pointer(&popped))))
	return s.err
}

func (s *session) note(err error) { s.err = cmp.Or(s.err, err) }

//go:uintptrescapes
func (s *session) call(name string, arguments ...uintptr) {
	if s.err == nil {
		s.err = s.driver.call(name, arguments...)
	}
}

// wait lets the stream finish, and then heeds cancellation.
func (s *session) wait() {
	s.call("cuStreamSynchronize", 0)
	s.note(s.ctx.Err())
}

// These are SIDE and THREADS in kernels.cu.
const side, threads = 64, 256

// blocks returns the number of blocks of some size that cover n items.
func blocks(n, size int) int { return (n + size - 1) / size }

// launch starts a kernel on x by y blocks. The driver has copied the arguments when it returns.
func launch[A any](s *session, kernel string, x, y int, arguments A) {
	if x > 0 && y > 0 {
		s.launches.Add(1)
		list := &arguments
		s.call("cuLaunchKernel", s.kernels[kernel], uintptr(x), uintptr(y), 1, threads, 1, 1, 0, 0, uintptr(unsafe.Pointer(&list)), 0)
	}
}

func bytesOf[T any](values []T) int { return len(values) * int(unsafe.Sizeof(values[0])) }

// upload returns once the driver has read the values, which may be before they have arrived.
func upload[T any](s *session, to address, values []T) {
	if len(values) > 0 {
		s.call("cuMemcpyHtoD", uintptr(to), uintptr(unsafe.Pointer(&values[0])), uintptr(bytesOf(values)))
	}
}

// download waits for the stream's earlier work, and for its own.
func download[T any](s *session, values []T, from address) {
	s.call("cuMemcpyDtoH", uintptr(unsafe.Pointer(&values[0])), uintptr(from), uintptr(bytesOf(values)))
	s.note(s.ctx.Err())
}

// send returns a copy of some values that lasts for the session, or 0 for none.
func send[T any](s *session, values []T) address {
	to := s.borrow(bytesOf(values))
	upload(s, to, values)
	return to
}
