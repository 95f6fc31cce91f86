//go:build linux && (amd64 || arm64)

package cuda_test

import (
	"context"
	"fmt"
	"log"

	"github.com/kernfit/kernfit/cuda"
	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/svm"
)

// A program that can do without a GPU keeps the context that it had.
func Example() {
	ctx := context.Background()
	if onGPU, err := cuda.Use(ctx); err == nil {
		ctx = onGPU
	}
	d, err := data.FromRows([][]float64{{0, 0}, {1, 1}, {0, 1}, {1, 0}})
	if err != nil {
		log.Fatal(err)
	}
	d.Target = &data.Target{Labels: []string{"same", "same", "differ", "differ"}}
	m, err := svm.SVC{C: 10}.Fit(ctx, d)
	if err != nil {
		log.Fatal(err)
	}
	p, err := m.Predict(ctx, d)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(p.Label(0), p.Label(2))
	// Output: same differ
}
