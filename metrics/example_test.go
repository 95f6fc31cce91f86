package metrics_test

import (
	"fmt"
	"log"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/metrics"
	"github.com/kernfit/kernfit/model"
)

func Example() {
	truth := &data.Set{X: data.Zeros(5, 0), Target: &data.Target{Labels: []string{"ham", "ham", "ham", "spam", "spam"}}}
	p := &model.Prediction{
		Rows: 5, Classes: []string{"ham", "spam"},
		Class: []int{0, 0, 1, 1, 1}, Score: []float64{-2, -1, 0.5, 0.3, 1},
	}
	report, err := metrics.Evaluate(p, truth)
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range report.Figures {
		fmt.Printf("%s %.2f, baseline %.2f\n", f.Name, f.Value, *f.Baseline)
	}
	fmt.Println(report.Confusion.Counts)
	// Output:
	// accuracy 0.80, baseline 0.60
	// balanced_accuracy 0.83, baseline 0.50
	// f1 0.80, baseline 0.00
	// roc_auc 0.83, baseline 0.50
	// pr_auc 0.83, baseline 0.40
	// [[2 1] [0 2]]
}
