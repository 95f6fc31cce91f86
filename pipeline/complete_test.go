package pipeline_test

import (
	"math"
	"testing"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/pipeline"
	"github.com/kernfit/kernfit/smooth"
)

func TestMissingCellsMakeNoPeakInADensity(t *testing.T) {
	var rows [][]float64
	for i := range 90 {
		rows = append(rows, []float64{[]float64{-5, 5, math.NaN()}[i%3]})
	}
	m := must(pipeline.Pipeline{Estimator: smooth.KDE{Bandwidth: []float64{1}}}.Fit(t.Context(), must(data.FromRows(rows))))
	got := must(m.Predict(t.Context(), must(data.FromRows([][]float64{{0}})))).LogDensity[0]
	if want := -12.5 - math.Log(2*math.Pi)/2; math.Abs(got-want) > 1e-6 {
		t.Errorf("the log density between the two values is %v, want %v", got, want)
	}
}

func TestAnUnseenCategoryIsUnlikelyButNotImpossible(t *testing.T) {
	var rows []map[string]any
	for i := range 90 {
		rows = append(rows, map[string]any{"size": math.Sin(float64(i)), "kind": "abc"[i%3:][:1]})
	}
	m := must(pipeline.Pipeline{Estimator: smooth.KDE{}}.Fit(t.Context(), must(data.FromMaps(rows, ""))))
	p := must(m.Predict(t.Context(), must(data.FromMaps([]map[string]any{{"size": 0, "kind": "a"}, {"size": 0, "kind": "z"}}, ""))))
	if drop := p.LogDensity[0] - p.LogDensity[1]; drop < 3 || drop > 100 {
		t.Errorf("the log densities are %v", p.LogDensity)
	}
}
