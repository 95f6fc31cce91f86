package report_test

import (
	"context"
	"fmt"
	"io"
	"log"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/report"
	"github.com/kernfit/kernfit/table"
)

func Example() {
	ctx := context.Background()
	train, err := table.Read(ctx, "../examples/pumps.train.csv", table.Options{})
	if err != nil {
		log.Fatal(err)
	}
	test, err := table.Read(ctx, "../examples/pumps.test.csv", table.Options{})
	if err != nil {
		log.Fatal(err)
	}
	m, err := kernfit.Fit(ctx, "svc(c=10)", train.Set)
	if err != nil {
		log.Fatal(err)
	}
	r, err := report.New(ctx, m, test.Set, report.Options{})
	if err != nil {
		log.Fatal(err)
	}
	if err := r.WriteHTML(io.Discard); err != nil {
		log.Fatal(err)
	}
	for _, p := range r.Pictures {
		fmt.Println(p.Name+":", p.Title)
	}
	// Output:
	// regions: Decision regions
	// confusion: Confusion matrix
	// roc: ROC curve
	// pr: Precision and recall
	// scores: Scores by class
	// relevance: Which columns matter
}
