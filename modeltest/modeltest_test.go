package modeltest_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/modeltest"
)

// nearestMean labels a row by the nearest class mean, in standard deviations. Flaw names a promise to break.
type nearestMean struct {
	Flaw string
	Fits *int
}

type means struct {
	Settings nearestMean
	Input    data.Schema
	Classes  []string
	Means    [][]float64
	Variance []float64
	Bias     float64
	unsaved  float64
	calls    atomic.Int64
}

func init() {
	model.Register("test.nearestMean", nearestMean{})
	model.Register("test.means", &means{})
}

func (nearestMean) Task() model.Task { return model.Classification }

func (e nearestMean) Train(ctx context.Context, given *data.Set) (model.Model, error) {
	d, err := given.ForTraining(true)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(ctx.Err(), d.CheckFinite()); err != nil {
		return nil, err
	}
	classes, class := d.Target.Classes()
	if len(classes) < 2 && e.Flaw != "no error for one class" {
		return nil, data.Invalid("one class")
	}
	m := &means{Settings: e, Input: d.Schema(), Classes: classes}
	_, m.Variance = d.X.Moments(d.Weights)
	for c := range classes {
		weights := make([]float64, d.Len())
		for i := range weights {
			if class[i] == c {
				weights[i] = d.Weight(i)
			}
		}
		mean, _ := d.X.Moments(weights)
		m.Means = append(m.Means, mean)
	}
	m.spoil(given)
	return m, nil
}

func (m *means) spoil(d *data.Set) {
	switch m.Settings.Flaw {
	case "save and load":
		m.unsaved = 1e-9
	case "complete settings":
		m.Settings.Flaw, m.Bias = "", 1e-9
	case "thread count":
		m.Bias = 1e-9 * float64(runtime.GOMAXPROCS(0))
	case "sparse rows":
		m.Variance[0] *= float64(d.X.Stored()) / float64(d.Len())
	case "weight 0":
		_, m.Variance = d.X.Moments(nil)
	case "weight 2":
		m.Variance[0] *= float64(d.Len()) / 100
	case "row order":
		m.Means[0] = d.X.Row(0).Dense(make([]float64, d.X.Width()))
	case "class names":
		m.Bias = 1
	case "units":
		m.Variance[0] = 1
	case "origin":
		m.Means[0][0] = float64(float32(m.Means[0][0]))
	case "changed the estimator":
		*m.Settings.Fits++
	case "changed the data":
		d.Target.Name = "mine"
	}
}

func (m *means) Check() error {
	width := m.Input.Width
	if m.Settings.Flaw != "damaged files" &&
		(len(m.Variance) != width || slices.ContainsFunc(m.Means, func(mean []float64) bool { return len(mean) != width })) {
		return errors.New("the widths differ")
	}
	return nil
}

func (m *means) Estimator() model.Estimator { return m.Settings }
func (m *means) Summary() model.Summary     { return model.Summary{Input: m.Input, Classes: m.Classes} }

func (m *means) Predict(ctx context.Context, d *data.Set, _ ...model.Extra) (*model.Prediction, error) {
	flaw := m.Settings.Flaw
	if flaw == "panic" {
		_ = d.Len()
	}
	d, err := m.Input.Align(d)
	if err != nil {
		return nil, err
	}
	if err := d.CheckFinite(); err != nil && flaw != "no error for a NaN cell" {
		return nil, err
	}
	if ctx.Err() != nil && flaw != "cancellation" {
		return nil, ctx.Err()
	}
	bias := m.Bias + m.unsaved + map[string]float64{
		"batches": 1e-9 * float64(d.Len()), "concurrent use": 1e-9 * float64(m.calls.Add(1)),
	}[flaw]
	p := &model.Prediction{Rows: d.Len(), Classes: m.Classes, Class: make([]int, d.Len())}
	for i := range d.Len() {
		best := math.Inf(-1)
		for c, mean := range m.Means {
			score := bias * float64(c+1)
			for j, center := range mean {
				score -= math.Pow(d.X.Row(i).At(j)-center, 2) / m.Variance[j]
			}
			if p.ClassScores = append(p.ClassScores, score); score > best && flaw != "outputs" {
				best, p.Class[i] = score, c
			}
		}
	}
	return p, nil
}

func ExampleCheck() {
	fmt.Println(modeltest.Check(nearestMean{}, modeltest.Options{}))
	// Output: <nil>
}

func TestEachFlawIsReportedByName(t *testing.T) {
	for _, flaw := range []string{
		"outputs", "save and load", "damaged files", "complete settings", "thread count", "batches", "concurrent use", "cancellation",
		"no error for one class", "no error for a NaN cell", "panic", "sparse rows", "weight 0", "weight 2",
		"row order", "class names", "units", "origin", "changed the estimator", "changed the data",
	} {
		err := modeltest.Check(nearestMean{Flaw: flaw, Fits: new(0)}, modeltest.Options{})
		if err == nil || !strings.Contains(err.Error(), flaw) {
			t.Errorf("flaw %q gave: %v", flaw, err)
		}
	}
}

func TestADeclaredDependenceIsExcused(t *testing.T) {
	for flaw, dependence := range map[string]modeltest.Dependence{
		"row order": modeltest.RowOrder | modeltest.ClassNames, "weight 2": modeltest.Chance, "class names": modeltest.ClassNames,
		"units": modeltest.Units, "origin": modeltest.Origin,
	} {
		err := modeltest.Check(nearestMean{Flaw: flaw}, modeltest.Options{DependsOn: dependence})
		if err != nil && strings.Contains(err.Error(), flaw) {
			t.Errorf("flaw %q: %v", flaw, err)
		}
	}
}

func TestOwnDataIsUsed(t *testing.T) {
	rows, labels := make([][]float64, 40), make([]string, 40)
	for i := range rows {
		rows[i], labels[i] = []float64{float64(i), float64(i * i % 7)}, fmt.Sprint(i/20)
	}
	d, err := data.FromRows(rows)
	if err != nil {
		t.Fatal(err)
	}
	if err := modeltest.Check(nearestMean{}, modeltest.Options{Data: d.WithTarget(&data.Target{Labels: labels})}); err != nil {
		t.Error(err)
	}
	if err := modeltest.Check(nearestMean{}, modeltest.Options{Data: d}); !errors.Is(err, data.ErrInvalid) {
		t.Errorf("data without a target gave %v", err)
	}
}
