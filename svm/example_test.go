package svm_test

import (
	"context"
	"fmt"
	"log"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/svm"
)

// No line separates the diagonals of a square, but a Gaussian kernel does.
func Example() {
	ctx := context.Background()
	d, err := data.FromRows([][]float64{{0, 0}, {1, 1}, {0, 1}, {1, 0}})
	if err != nil {
		log.Fatal(err)
	}
	d.Target = &data.Target{Labels: []string{"same", "same", "differ", "differ"}}
	m, err := svm.SVC{C: 10, Kernel: kernel.RBF{Gamma: 0.5}}.Fit(ctx, d)
	if err != nil {
		log.Fatal(err)
	}
	p, err := m.Predict(ctx, d)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s %.2f, %s %.2f\n", p.Label(0), p.Score[0], p.Label(2), p.Score[2])
	// Output: same 1.00, differ -1.00
}
