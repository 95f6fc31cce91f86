//go:build linux && (amd64 || arm64)

package cuda

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/device"
)

// Use has the work under a context run on the first GPU that CUDA_VISIBLE_DEVICES leaves, or says why
// it cannot. The first call starts the driver, and the process then holds the GPU until it ends.
//
// Kernels must be one function of the dot product or of the distance; any other is an error where the GPU
// would compute it. Small operations, and those of the linear kernel, stay on the CPU. Results agree
// with the CPU's within a model's tolerance, and a model does not record where it was fitted.
func Use(ctx context.Context) (context.Context, error) {
	g, err := installed()
	if err != nil {
		return nil, err
	}
	return device.With(ctx, g), nil
}

var installed = sync.OnceValues(func() (*gpu, error) { return open("libcuda.so.1") })

// A gpu is a [device.Device].
type gpu struct {
	driver
	tuning
	context uintptr
	kernels map[string]uintptr
	memory  memory
	// launches lets the conformance suite see that its work ran here.
	launches atomic.Int64
}

// A tuning holds the figures that depend on the card. Work is in multiply-adds of float32.
type tuning struct {
	// roundTrip and perByte are the work that the CPU does in the time of a call, and of copying a byte.
	roundTrip, perByte float64
	// launch bounds the work of one launch of a product, so that cancellation is prompt.
	launch float64
	// largestSpare is the size of the largest buffer that is kept for the next operation.
	largestSpare int
}

// estimated has not been measured. It takes 3·10¹¹ multiply-adds a second for the CPU, 40 µs for a call, and 8 GB/s for a copy.
var estimated = tuning{roundTrip: 1.2e7, perByte: 40, launch: 1e12, largestSpare: 1 << 28}

func (t tuning) Repays(work float64, bytes int) bool {
	return work > t.roundTrip+t.perByte*float64(bytes)
}

//go:embed kernels.ptx
var ptx string

var kernelNames = []string{"tile32", "tile64", "product32", "product64", "fold", "update", "solve", "factor", "identity", "square"}

func open(library string) (*gpu, error) {
	d, err := loadDriver(library)
	if err != nil {
		return nil, err
	}
	card, err := firstCard(d)
	if err != nil {
		return nil, err
	}
	g := &gpu{driver: d, tuning: estimated, kernels: map[string]uintptr{}}
	if err := d.call("cuDevicePrimaryCtxRetain", uintptr(unsafe.Pointer(&g.context)), uintptr(card)); err != nil {
		return nil, err
	}
	return g, g.do(context.Background(), func(s *session) {
		var module, function uintptr
		s.call("cuModuleLoadData", uintptr(unsafe.Pointer(&module)), uintptr(unsafe.Pointer(unsafe.StringData(ptx+"\x00"))))
		for _, name := range kernelNames {
			s.call("cuModuleGetFunction", uintptr(unsafe.Pointer(&function)), module, uintptr(unsafe.Pointer(unsafe.StringData(name+"\x00"))))
			g.kernels[name] = function
		}
	})
}

// firstCard starts the driver, and checks that it and the card can run the PTX.
func firstCard(d driver) (card int32, err error) {
	if err := d.call("cuInit", 0); failedWith(err, noDevice) {
		return 0, data.Invalid("NVIDIA's driver finds no GPU; see nvidia-smi and CUDA_VISIBLE_DEVICES")
	} else if err != nil {
		return 0, err
	}
	var version, major, minor int32
	if err := cmp.Or(
		d.call("cuDriverGetVersion", uintptr(unsafe.Pointer(&version))),
		d.call("cuDeviceGet", uintptr(unsafe.Pointer(&card)), 0),
		d.call("cuDeviceGetAttribute", uintptr(unsafe.Pointer(&major)), capabilityMajor, uintptr(card)),
		d.call("cuDeviceGetAttribute", uintptr(unsafe.Pointer(&minor)), capabilityMinor, uintptr(card)),
	); err != nil {
		return 0, err
	}
	release, update, capability := needs()
	switch {
	case version < 1000*release+10*update:
		return 0, data.Invalid("NVIDIA's driver is too old: it supports CUDA %d.%d, and kernfit needs %d.%d", version/1000, version%1000/10, release, update)
	case 10*major+minor < capability:
		return 0, data.Invalid("the GPU is too old: it has compute capability %d.%d, and kernfit needs %d.%d", major, minor, capability/10, capability%10)
	}
	return card, nil
}

// needs returns the version of CUDA that made the PTX, and the compute capability that it was made for, from its header.
func needs() (release, update, capability int32) {
	_, header, _ := strings.Cut(ptx, "release ")
	_, target, _ := strings.Cut(header, ".target sm_")
	// A header that does not parse leaves the check to the driver.
	_, _ = fmt.Sscanf(header, "%d.%d", &release, &update)
	_, _ = fmt.Sscanf(target, "%d", &capability)
	return release, update, capability
}

func failedWith(err error, result int32) bool {
	failure, ok := errors.AsType[*callError](err)
	return ok && failure.result == result
}
