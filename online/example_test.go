package online_test

import (
	"context"
	"fmt"
	"log"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/online"
)

// A kernel perceptron learns exclusive or, answering each row before it sees the label.
func Example() {
	d, err := data.FromRows([][]float64{{0, 0}, {0, 1}, {1, 0}, {1, 1}})
	if err != nil {
		log.Fatal(err)
	}
	d = d.WithTarget(&data.Target{Labels: []string{"same", "differ", "differ", "same"}})
	learner, err := online.Perceptron{Kernel: kernel.RBF{Gamma: 2}, Intercept: new(false)}.Start(d)
	if err != nil {
		log.Fatal(err)
	}
	for range 2 {
		answers, err := learner.Learn(context.Background(), d)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(answers[0].Label, answers[1].Label, answers[2].Label, answers[3].Label)
	}
	fmt.Println(learner.Snapshot().Summary().Learning.Updates, "updates")
	// Output:
	// same same same differ
	// same differ differ same
	// 4 updates
}
