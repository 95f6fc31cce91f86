package onnx_test

import (
	"bytes"
	"errors"
	"fmt"
	"testing"

	"github.com/kernfit/kernfit/internal/onnx"
)

func Example() {
	var (
		g    onnx.Graph
		file bytes.Buffer
	)
	g.Output("twice", g.Op("Mul", g.Input("X", 3), g.Doubles(2)), onnx.Double, 3)
	err := g.Write(&file, "demo")
	fmt.Printf("%q %v\n", file.Bytes()[:8], err)
	// Output: "\b\a\x12\x04demo" <nil>
}

func TestAGraphTooLargeForAFileIsRefusedBeforeItIsBuilt(t *testing.T) {
	var (
		g    onnx.Graph
		file bytes.Buffer
	)
	g.Matrix(1<<20, 1<<20, func(int, int) float64 { panic("an entry was asked for") })
	if err := g.Write(&file, "demo"); !errors.Is(err, onnx.ErrTooLarge) || file.Len() > 0 {
		t.Errorf("got %v after %d bytes", err, file.Len())
	}
}
