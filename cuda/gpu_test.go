//go:build linux && (amd64 || arm64)

package cuda

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unsafe"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/gram"
	"github.com/kernfit/kernfit/internal/device"
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/svm"
)

func TestThePTXIsThatOfTheSource(t *testing.T) {
	source, err := os.ReadFile("kernels.cu")
	check(t, err)
	if !strings.Contains(ptx, fmt.Sprintf("%x", sha256.Sum256(source))) {
		t.Error("kernels.cu has changed; run go generate ./cuda")
	}
}

func TestArgumentsHaveTheSizeThatThePTXTakes(t *testing.T) {
	sizes := map[string]uintptr{"tile": unsafe.Sizeof(tileArguments{}), "product": unsafe.Sizeof(productArguments{}), "fold": unsafe.Sizeof(foldArguments{})}
	for _, name := range kernelNames {
		size, ok := sizes[strings.TrimRight(name, "3264")]
		if !ok {
			size = unsafe.Sizeof(sweepArguments{})
		}
		if !strings.Contains(ptx, fmt.Sprintf(".param .align 8 .b8 %s_param_0[%d]", name, size)) {
			t.Errorf("%s does not take %d bytes", name, size)
		}
	}
}

func refused(t *testing.T, err error, reason string) {
	t.Helper()
	if !errors.Is(err, data.ErrInvalid) || !strings.Contains(err.Error(), reason) {
		t.Errorf("the error is %v, want one of input with %q", err, reason)
	}
}

func TestAMachineWithoutAUsableGPUSaysWhy(t *testing.T) {
	_, err := open(filepath.Join(t.TempDir(), "libcuda.so.1"))
	refused(t, err, "driver is not installed")
	for reason, change := range map[string]func(c *controls){
		"finds no GPU":                  func(c *controls) { c.cards = 0 },
		"it supports CUDA 11.8":         func(c *controls) { c.version = 11080 },
		"it has compute capability 6.1": func(c *controls) { c.capability = 61 },
	} {
		t.Run(reason, func(t *testing.T) {
			library, c := standIn(t)
			change(c)
			_, err := open(library)
			refused(t, err, reason)
		})
	}
}

func TestAKernelWithNoDeviceFormIsNamed(t *testing.T) {
	g, _ := openStandIn(t)
	ctx, d, rbf := device.With(t.Context(), g), labelled(generated(1, 20, 2, 1), 2), kernel.RBF{Gamma: 1}
	for reason, k := range map[string]kernel.Kernel{
		"kernel.Sum cannot run on the GPU":    kernel.Sum{Terms: []kernel.Kernel{rbf, rbf}},
		"kernel.Func cannot run on the GPU":   kernel.Scaled{Factor: 2, Kernel: kernel.Func(rbf.Eval)},
		"kernel.Matern cannot run on the GPU": kernel.Matern{Nu: 0.7, Length: 1},
	} {
		_, err := svm.SVC{C: 1, Kernel: k}.Fit(ctx, d)
		refused(t, err, reason)
		m, err := svm.SVC{C: 1, Kernel: k}.Fit(t.Context(), d)
		check(t, err)
		_, err = m.Predict(ctx, d)
		refused(t, err, reason)
	}
}

// multiply takes one product over new rows of 8 KB each.
func multiply(ctx context.Context, rows int) error {
	m, err := gram.New(ctx, kernel.RBF{Gamma: 1e-3}, generated(1, rows, 1000, 1), gram.Options{})
	if err != nil {
		return err
	}
	return m.Double().AddProduct(ctx, []float64{0}, []int32{0}, []int32{1}, []float64{1})
}

func TestMemoryIsReclaimedBeforeDataIsRefused(t *testing.T) {
	g, c := openStandIn(t)
	g.largestSpare, c.total = estimated.largestSpare, c.used+1e6
	ctx := device.With(t.Context(), g)
	for range 3 {
		check(t, multiply(ctx, 100))
	}
	refused(t, multiply(ctx, 200), "too large for the GPU: it needs 2 MB more")
	check(t, multiply(ctx, 100))
}

func TestEveryFailedCallIsReported(t *testing.T) {
	library, c := standIn(t)
	for call := 1; ; call++ {
		c.failAt = call
		g, err := open(library)
		if err == nil {
			g.tuning = eager
			err = multiply(device.With(t.Context(), g), 2)
		}
		if c.failAt > 0 { // there were fewer calls
			check(t, err)
			return
		}
		if err == nil || !strings.Contains(err.Error(), "the stand-in refuses (error 719)") {
			t.Fatalf("when call %d fails, the error is %v", call, err)
		}
	}
}

func TestACancelledOperationFreesItsBuffers(t *testing.T) {
	g, c := openStandIn(t)
	ctx, cancel := context.WithCancel(t.Context())
	before := c.used
	err := g.do(ctx, func(s *session) {
		send(s, []float64{1})
		cancel()
		s.wait()
	})
	if !errors.Is(err, context.Canceled) || c.used != before {
		t.Errorf("the error is %v, and %d bytes are still in use", err, c.used-before)
	}
}

func TestProductsSideBySideHaveTheSameBits(t *testing.T) {
	eachBackEnd(t, func(ctx context.Context, t *testing.T) {
		if g, ok := device.From(ctx).(*gpu); ok {
			g.largestSpare = estimated.largestSpare
		}
		m, err := gram.New(ctx, kernel.RBF{Gamma: 0.1}, generated(1, 150, 9, 1), gram.Options{})
		check(t, err)
		results := make([][]float64, 32)
		check(t, par.Try(len(results), func(k int) (err error) {
			results[k], err = m.MulVec(ctx, normal(uint64(k%2), 150), 1e-3)
			return err
		}))
		for k, got := range results {
			near(t, "product", got, results[k%2], 0)
		}
	})
}
