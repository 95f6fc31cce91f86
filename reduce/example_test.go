package reduce_test

import (
	"context"
	"fmt"
	"log"

	"github.com/kernfit/kernfit/reduce"
	"github.com/kernfit/kernfit/svm"
)

func Example() {
	ctx, train, heldOut := context.Background(), sectors(1000, 4, 1), sectors(500, 4, 2)
	full, err := svm.SVC{}.Fit(ctx, train)
	if err != nil {
		log.Fatal(err)
	}
	smaller, err := reduce.Reduce{Terms: 60}.Shrink(ctx, full, heldOut)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(smaller.Summary().SupportVectors, smaller.Reduction.From > 240, smaller.Reduction.Loss < 0.01)
	// Output: 60 true true
}
