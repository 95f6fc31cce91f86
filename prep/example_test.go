package prep_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/prep"
)

func Example() {
	ctx := context.Background()
	d, _ := data.FromRows([][]float64{{10}, {math.NaN()}, {30}})
	d.Columns = []data.Column{{Name: "size"}}
	d.Text = []data.TextColumn{{Name: "wood", Values: []string{"oak", "Ash", "OAK "}}}
	d.Target = &data.Target{Labels: []string{"pass", "fail", "pass"}}

	for _, step := range []prep.Step{prep.Encode{}, prep.Range{}} {
		transform, err := step.Fit(ctx, d)
		if err != nil {
			log.Fatal(err)
		}
		if d, err = transform.Apply(ctx, d); err != nil {
			log.Fatal(err)
		}
	}
	for j, column := range d.Columns {
		fmt.Println(column.Name, d.X.Row(1).At(j))
	}
	// Output:
	// size 0.5
	// wood=ash 1
	// wood=oak 0
}
