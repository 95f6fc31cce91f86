package risk_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/risk"
)

func Example() {
	d, err := data.FromRows([][]float64{{0}, {1}, {2}, {3}})
	if err != nil {
		log.Fatal(err)
	}
	d.Target = &data.Target{Values: []float64{1, 3, 5, 7}}
	m, err := risk.Ridge{Lambda: new(0.0), Kernel: kernel.Linear{}}.Fit(context.Background(), d)
	if err != nil {
		log.Fatal(err)
	}
	weights, _, err := m.Expansion.LinearWeights()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("y = %.1f·x + %.1f\n", weights.Row(0).At(0), m.Expansion.Bias[0])
	// Output: y = 2.0·x + 1.0
}

// Poisson regression takes the score as the logarithm of a rate.
func ExampleSmooth() {
	counts := risk.LossFunc(func(y, score float64) (value, slope, curvature float64) {
		rate := math.Exp(score)
		return rate - y*score, rate - y, rate
	})
	d, err := data.FromRows([][]float64{{0}, {0}, {1}, {1}})
	if err != nil {
		log.Fatal(err)
	}
	d.Target = &data.Target{Values: []float64{1, 3, 7, 9}}
	m, err := risk.Smooth{Loss: counts, Lambda: new(0.0), Kernel: kernel.Linear{}}.Fit(context.Background(), d)
	if err != nil {
		log.Fatal(err)
	}
	p, err := m.Predict(context.Background(), d)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f %.2f\n", math.Exp(p.Value[0]), math.Exp(p.Value[2]))
	// Output: 2.00 8.00
}
