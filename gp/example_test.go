package gp_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/kernel"
)

// readings returns a gauge's level at the hours 0 to 47, which is off by 0.1 either way.
func readings() *data.Set {
	hours, levels := make([][]float64, 48), make([]float64, 48)
	for i := range hours {
		hours[i], levels[i] = []float64{float64(i)}, 500+3*math.Sin(float64(i)/4)+0.2*float64(i%2)-0.1
	}
	d, err := data.FromRows(hours)
	if err != nil {
		log.Fatal(err)
	}
	return d.WithTarget(&data.Target{Name: "level", Values: levels})
}

func Example() {
	ctx := context.Background()
	m, err := gp.Regression{}.Fit(ctx, readings())
	if err != nil {
		log.Fatal(err)
	}
	hours, _ := data.FromRows([][]float64{{20.5}, {55}})
	p, err := m.Predict(ctx, hours)
	if err != nil {
		log.Fatal(err)
	}
	for i, level := range p.Value {
		fmt.Printf("%.1f ± %.1f\n", level, p.SD[i])
	}
	// Output:
	// 497.3 ± 0.1
	// 503.5 ± 1.8
}

func ExampleLinear() {
	wave := kernel.MapFunc(func(x data.Row) []float64 {
		sin, cos := math.Sincos(x.At(0) / 4)
		return []float64{sin, cos}
	})
	m, err := gp.Linear{Basis: wave}.Fit(context.Background(), readings())
	if err != nil {
		log.Fatal(err)
	}
	covariance, err := m.WeightCovariance(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.0f + (%.2f ± %.2f)·sin\n", m.Intercept(), m.Weights[0], math.Sqrt(covariance.At(0, 0)))
	// Output: 500 + (3.00 ± 0.02)·sin
}
