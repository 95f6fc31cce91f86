package smooth_test

import (
	"testing"

	"github.com/kernfit/kernfit/modeltest"
	"github.com/kernfit/kernfit/spec"
)

func TestEstimatorsKeepTheContracts(t *testing.T) {
	for text, depends := range map[string]modeltest.Dependence{
		"kde":                                   0,
		"kde(rule=sj, adaptive=true)":           0,
		"kde(rule=cv, window=exponential)":      0,
		"kde(full=true)":                        0,
		"kde(bandwidth=2, lower=-9)":            modeltest.Units | modeltest.Origin,
		"whiten | kde(bandwidth=0.5)":           0,
		"calibrate(kde)":                        modeltest.Chance,
		"histogram":                             0,
		"bayes(kde)":                            modeltest.Chance,
		"bayes(kde, power=1)":                   0,
		"bayes(histogram(bins=3))":              0,
		"conditional(bandwidth=1)":              modeltest.Units,
		"nw":                                    0,
		"nw(rule=scott, window=epanechnikov)":   0,
		"loclinear(adjust=2)":                   0,
		"conditional(rule=silverman, adjust=2)": 0,
	} {
		t.Run(text, func(t *testing.T) {
			if err := modeltest.Check(must(spec.Parse(text)), modeltest.Options{DependsOn: depends, FillsMissing: true}); err != nil {
				t.Error(err)
			}
		})
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
