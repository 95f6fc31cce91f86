package exchange_test

import (
	"context"
	"fmt"
	"log"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/exchange"
	"github.com/kernfit/kernfit/libsvm"
)

func Example() {
	const folder = "../testdata/cases/imported-model/"
	ctx := context.Background()
	files, err := libsvm.Load(ctx, folder+"libsvm.model", folder+"scale.range")
	if err != nil {
		log.Fatal(err)
	}
	m, err := exchange.FromLIBSVM(ctx, files)
	if err != nil {
		log.Fatal(err)
	}
	rows, _ := data.FromRows([][]float64{{521, -0.015, 3, 4.1}})
	p, err := m.Predict(ctx, rows)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s %v %.2f\n", p.Label(0), p.Classes, p.Probabilities)
	// Output: 7 [2 5 7] [0.06 0.02 0.93]
}
