package kernfit_test

import (
	"context"
	"embed"
	"fmt"
	"log"
	"math"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/model"
)

//go:generate go run ./cmd/kernfit fit examples/patients.train.csv -m calibrate(svc(kernel=linear)) -o testdata/risk.kf

//go:embed testdata/risk.kf
var files embed.FS

// Build a model into the program, and predict single rows without allocating.
func ExampleLoadFS() {
	m, err := kernfit.LoadFS(files, "testdata/risk.kf")
	if err != nil {
		log.Fatal(err)
	}
	predictor := model.NewPredictor(m) // one for each goroutine
	if err := predictor.Expect([]string{"age", "bmi", "glucose", "crp"}, []string{"smoking"}); err != nil {
		log.Fatal(err)
	}
	p, err := predictor.Predict(context.Background(), []float64{31, 22.5, math.NaN(), 0.8}, "never")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(p.Label(0), p.Probabilities[p.Class[0]] > 0.9)
	// Output: healthy true
}
