//go:build linux && (amd64 || arm64)

package cuda

import (
	"fmt"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"

	"github.com/kernfit/kernfit/data"
)

// symbols has the name that cuda.h gives each call under CUDA_API_PER_THREAD_DEFAULT_STREAM.
// Each thread then has a stream of its own, so fits that run side by side do so on the GPU too.
var symbols = map[string]string{
	"cuInit":                   "cuInit",
	"cuDriverGetVersion":       "cuDriverGetVersion",
	"cuGetErrorString":         "cuGetErrorString",
	"cuDeviceGet":              "cuDeviceGet",
	"cuDeviceGetAttribute":     "cuDeviceGetAttribute",
	"cuDevicePrimaryCtxRetain": "cuDevicePrimaryCtxRetain",
	"cuCtxPushCurrent":         "cuCtxPushCurrent_v2",
	"cuCtxPopCurrent":          "cuCtxPopCurrent_v2",
	"cuModuleLoadData":         "cuModuleLoadData",
	"cuModuleGetFunction":      "cuModuleGetFunction",
	"cuMemGetInfo":             "cuMemGetInfo_v2",
	"cuMemAlloc":               "cuMemAlloc_v2",
	"cuMemFree":                "cuMemFree_v2",
	"cuMemcpyHtoD":             "cuMemcpyHtoD_v2_ptds",
	"cuMemcpyDtoH":             "cuMemcpyDtoH_v2_ptds",
	"cuLaunchKernel":           "cuLaunchKernel_ptsz",
	"cuStreamSynchronize":      "cuStreamSynchronize_ptsz",
}

// Values of CUresult and CUdevice_attribute.
const (
	outOfMemory, noDevice            = 2, 100
	capabilityMajor, capabilityMinor = 75, 76
)

// A driver has the address of each call.
type driver map[string]uintptr

// A callError is a result other than CUDA_SUCCESS.
type callError struct {
	call, text string
	result     int32
}

func (e *callError) Error() string {
	return fmt.Sprintf("the GPU's driver failed in %s: %s (error %d)", e.call, e.text, e.result)
}

func loadDriver(library string) (driver, error) {
	handle, err := purego.Dlopen(library, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return nil, data.Invalid("NVIDIA's driver is not installed: %w", err)
	}
	d := driver{}
	for name, symbol := range symbols {
		if d[name], err = purego.Dlsym(handle, symbol); err != nil {
			return nil, data.Invalid("NVIDIA's driver is too old: %w", err)
		}
	}
	return d, nil
}

// call makes a call. A pointer must be converted to uintptr in the list of arguments itself, which keeps it valid.
//
//go:uintptrescapes
func (d driver) call(name string, arguments ...uintptr) error {
	register, _, _ := purego.SyscallN(d[name], arguments...)
	result := int32(register)
	if result == 0 {
		return nil
	}
	var text *byte
	if register, _, _ = purego.SyscallN(d["cuGetErrorString"], uintptr(result), uintptr(unsafe.Pointer(&text))); int32(register) != 0 {
		return &callError{name, "no description", result}
	}
	return &callError{name, unix.BytePtrToString(text), result}
}
