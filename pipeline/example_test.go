package pipeline_test

import (
	"context"
	"fmt"
	"log"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/pipeline"
	"github.com/kernfit/kernfit/prep"
	"github.com/kernfit/kernfit/svm"
)

// A feature of your own, here the squared distance from the origin, becomes part of the model.
func Example() {
	ctx := context.Background()
	train, _ := data.FromRows([][]float64{{0, 1}, {1, 0}, {-1, 0}, {0, 4}, {4, 0}, {-4, 0}})
	train.Target = &data.Target{Labels: []string{"in", "in", "in", "out", "out", "out"}}
	radius := prep.Func(func(x []float64) []float64 { return []float64{x[0]*x[0] + x[1]*x[1]} })

	m, err := pipeline.Pipeline{
		Steps:     []prep.Step{prep.Map{With: radius}, prep.Standardize{}},
		Estimator: svm.SVC{C: 10},
	}.Fit(ctx, train)
	if err != nil {
		log.Fatal(err)
	}
	test, _ := data.FromRows([][]float64{{0, -1}, {0, -4}})
	p, err := m.Predict(ctx, test)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(p.Label(0), p.Label(1))
	// Output: in out
}
