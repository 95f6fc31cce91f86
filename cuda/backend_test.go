//go:build linux && (amd64 || arm64)

package cuda

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/device"
)

var standInFolder string

func TestMain(m *testing.M) {
	var err error
	if standInFolder, err = os.MkdirTemp("", "cuda"); err != nil {
		panic(err)
	}
	m.Run()
	_ = os.RemoveAll(standInFolder)
}

var buildStandIn = sync.OnceValues(func() (string, error) {
	library := filepath.Join(standInFolder, "libcuda.so")
	// A fortified longjmp refuses to change stacks.
	output, err := exec.Command("c++", "-std=c++17", "-O2", "-shared", "-fPIC", "-U_FORTIFY_SOURCE", "-o", library, "testdata/driver.cpp").CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%w\n%s", err, output)
	}
	return library, nil
})

// controls is standIn in testdata/driver.cpp.
type controls struct{ cards, version, capability, total, used, failAt int }

// standIn returns the stand-in driver, and its controls, which are put back after the test.
func standIn(t *testing.T) (string, *controls) {
	t.Helper()
	library, err := buildStandIn()
	if errors.Is(err, exec.ErrNotFound) {
		t.Skip("the stand-in driver needs a C++ compiler")
	}
	check(t, err)
	handle, err := purego.Dlopen(library, purego.RTLD_NOW)
	check(t, err)
	symbol, err := purego.Dlsym(handle, "standIn")
	check(t, err)
	c := *(**controls)(unsafe.Pointer(&symbol))
	before := *c
	t.Cleanup(func() { before.used = c.used; *c = before })
	return library, c
}

// eager sends every operation to the device, cuts products into several launches,
// and gives each buffer its exact size, so that reading past its end shows.
var eager = tuning{launch: 2e6}

func openStandIn(t *testing.T) (*gpu, *controls) {
	t.Helper()
	library, c := standIn(t)
	g, err := open(library)
	check(t, err)
	g.tuning = eager
	return g, c
}

func realGPU(t testing.TB) *gpu {
	t.Helper()
	g, err := installed()
	if errors.Is(err, data.ErrInvalid) {
		t.Skip(err)
	}
	check(t, err)
	return g
}

// eachBackEnd runs a test on the CPU, on the stand-in and on the GPU.
func eachBackEnd(t *testing.T, test func(ctx context.Context, t *testing.T)) {
	t.Run("cpu", func(t *testing.T) { test(t.Context(), t) })
	t.Run("stand-in", func(t *testing.T) {
		g, _ := openStandIn(t)
		runOn(t, g, test)
	})
	t.Run("gpu", func(t *testing.T) {
		g := realGPU(t)
		g.tuning = eager
		runOn(t, g, test)
	})
}

// runOn also fails a test that launches no kernel, and so would have passed on the CPU's results.
func runOn(t *testing.T, g *gpu, test func(ctx context.Context, t *testing.T)) {
	defer func(before int64) {
		if g.launches.Load() == before {
			t.Error("nothing ran on the device")
		}
	}(g.launches.Load())
	test(device.With(t.Context(), g), t)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
