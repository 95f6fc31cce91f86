package kernfit_test

import (
	"context"
	"errors"
	"math"
	"testing"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/modeltest"
)

// viaText is an estimator whose models give their complete settings only as text.
type viaText struct{ Spec string }

type modelViaText struct{ model.Model }

func init() { model.Register("test.modelViaText", modelViaText{}) }

func (e viaText) Task() model.Task {
	parsed, _ := kernfit.Parse(e.Spec)
	return parsed.Task()
}

func (e viaText) Train(ctx context.Context, d *data.Set) (model.Model, error) {
	m, err := kernfit.Fit(ctx, e.Spec, d)
	return model.Trained(modelViaText{m}, err)
}

func (m modelViaText) Check() error {
	if m.Model == nil {
		return errors.New("no model")
	}
	return nil
}

func (m modelViaText) Estimator() model.Estimator { return viaText{kernfit.Spec(m.Model)} }

// This also shows that a complete spec refits to the same bits, and that every type has its name in model files.
func TestSpecsKeepTheContracts(t *testing.T) {
	const unscaled = modeltest.Units | modeltest.Origin
	for text, dependsOn := range map[string]modeltest.Dependence{
		"svc(class_weight=balanced)":               0,
		"ovr(nusvc(kernel=laplace))":               0,
		"standardize | svr(kernel=poly(2))":        0,
		"range | nusvr(kernel=linear)":             0,
		"tame | oneclass":                          0,
		"whiten | svc":                             0,
		"ica | svr":                                modeltest.Chance,
		"center | polynomial | svc(kernel=linear)": unscaled,
		"raw | svr(epsilon=0, kernel=rbf(0.1))":    unscaled,
		"calibrate(svc)":                           modeltest.Chance,
		"calibrate(standardize | svr)":             modeltest.Chance,
		"calibrate(oneclass)":                      modeltest.Chance,
		"{standardize, whiten} | svr(c={0.5, 2})":  modeltest.Units | modeltest.Chance,
		"svc(kernel=rbf(gamma=auto))":              modeltest.Chance,
	} {
		t.Run(text, func(t *testing.T) {
			if _, err := kernfit.Parse(text); err != nil {
				t.Fatal(err)
			}
			if err := modeltest.Check(viaText{text}, modeltest.Options{DependsOn: dependsOn, FillsMissing: true}); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestARecipeAfterStepsTakesItsTaskFromTheTargetAndItsColumnsFromThem(t *testing.T) {
	var rows []map[string]float64
	for i := range 60 {
		rows = append(rows, map[string]float64{"id": float64(i), "noise": math.Sin(float64(i * i)), "y": math.Sqrt(float64(i))})
	}
	m := check(kernfit.Fit(t.Context(), "encode(keep=id) | recipe", check(data.FromMaps(rows, "y"))))
	if v := m.Summary().Validation; m.Estimator().Task() != model.Regression || v.Score > v.Baseline/4 {
		t.Errorf("%s scores %+v", kernfit.Spec(m), v)
	}
}

func TestRowsOfOnePatientShareAFold(t *testing.T) {
	var rows []map[string]float64
	for i := range 300 { // a patient's rows are alike, and the target is a toss of a coin for each
		patient := float64(i / 5)
		rows = append(rows, map[string]float64{"patient_id": patient, "u": math.Sin(patient * patient), "v": math.Sin(patient * 1e3), "y": math.Ceil(math.Sin(patient * patient * patient))})
	}
	m := check(kernfit.Fit(t.Context(), "svc(c=100, kernel=rbf(gamma={100, 1000}))", check(data.FromMaps(rows, "y"))))
	if v := m.Summary().Validation; v.Score > 0.75 {
		t.Errorf("the search promises %+v", v)
	}
}
