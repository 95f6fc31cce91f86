// Package cuda runs the largest operations of fits and predictions on an NVIDIA GPU, on Linux.
// It needs only the driver, which it loads at run time.
//
// It has not yet run on a GPU. Its tests have passed only against a stand-in driver,
// which runs the same kernels on the CPU.
package cuda

// The last line of the PTX lets a test see that it is out of date.
//go:generate sh -c "nvcc --ptx --std=c++17 --gpu-architecture=compute_75 -o kernels.ptx kernels.cu && echo // $DOLLAR(sha256sum kernels.cu) >>kernels.ptx"
