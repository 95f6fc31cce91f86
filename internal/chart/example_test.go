package chart_test

import (
	"bytes"
	"fmt"

	"github.com/kernfit/kernfit/internal/chart"
)

func Example() {
	xs, ys := []float64{1, 2, 3}, []float64{1, 4, 9}
	c := &chart.Chart{X: chart.Span("side", xs), Y: chart.Span("area", ys)}
	c.Line(xs, ys, chart.Series(0, "a < b"))
	fmt.Println(bytes.Contains(c.SVG("Squares"), []byte(">a &lt; b</text>")))
	// Output: true
}
