package smooth_test

import (
	"context"
	"fmt"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/smooth"
)

func ExampleKDE() {
	ctx := context.Background()
	waits, _ := data.FromRows([][]float64{{0.2}, {0.5}, {0.9}, {1.4}, {2.2}, {4.1}})
	density, _ := smooth.KDE{Lower: []float64{0}}.Fit(ctx, waits)

	at, _ := data.FromRows([][]float64{{1}, {60}})
	logs, _ := density.LogDensity(ctx, at)
	median, _ := density.Quantiles(ctx, 0.5)
	fmt.Printf("%.2f %.1f %.2f\n", density.Settings.Bandwidth, logs, median)
	// Output: [0.65] [-1.0 -3669.5] [1.26]
}

func ExampleConditional() {
	ctx := context.Background()
	d, _ := data.FromRows([][]float64{{1}, {1}, {1}, {4}, {4}, {4}})
	d.Target = &data.Target{Values: []float64{1, 1, -1, 2, -2, -2}} // either root
	m, _ := smooth.Conditional{Bandwidth: []float64{0.5}, TargetBandwidth: 0.2}.Fit(ctx, d)

	at, _ := data.FromRows([][]float64{{1}, {4}})
	modes, _ := m.Modes(ctx, at)
	fmt.Printf("%.1f\n", modes)
	// Output: [[1.0 -1.0] [-2.0 2.0]]
}
