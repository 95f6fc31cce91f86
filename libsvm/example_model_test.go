package libsvm_test

import (
	"context"
	"fmt"
	"log"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/libsvm"
)

// A model from svm-train -b 1, with the range file from svm-scale -s, takes rows in their own units.
func ExampleLoad() {
	ctx := context.Background()
	m, err := libsvm.Load(ctx, "../testdata/cases/imported-model/libsvm.model", "../testdata/cases/imported-model/scale.range")
	if err != nil {
		log.Fatal(err)
	}
	rows, err := data.FromRows([][]float64{{521, -0.015, 3, 4.1}})
	if err != nil {
		log.Fatal(err)
	}
	p, err := m.PredictProbabilities(ctx, rows)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("class %s; classes %v have probabilities %.2f\n", p.Label(0), p.Classes, p.Probabilities)
	// Output: class 7; classes [2 5 7] have probabilities [0.06 0.02 0.93]
}
