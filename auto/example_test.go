package auto_test

import (
	"context"
	"fmt"
	"log"

	"github.com/kernfit/kernfit/auto"
	"github.com/kernfit/kernfit/table"
)

func Example() {
	ctx := context.Background()
	train, err := table.Read(ctx, "../examples/pumps.train.csv", table.Options{})
	if err != nil {
		log.Fatal(err)
	}
	m, err := auto.Fit(ctx, train.Set)
	if err != nil {
		log.Fatal(err)
	}
	s := m.Summary()
	fmt.Println(m.Estimator().Task(), s.Classes, s.Validation.Score > s.Validation.Baseline)
	// Output: classification [sound worn] true
}
