package multiclass_test

import (
	"errors"
	"fmt"
	"math"
	"testing"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/modeltest"
	"github.com/kernfit/kernfit/multiclass"
	"github.com/kernfit/kernfit/pipeline"
	"github.com/kernfit/kernfit/svm"
)

// Each class wins one pair, and class 1 wins its pair most clearly.
func ExampleVote() {
	scores := [][]float64{{0.9}, {-0.2}, {0.1}} // for the pairs (0,1), (0,2) and (1,2)
	points := multiclass.Vote(make([]float64, 12), 3, 1, func(pair int) []float64 { return scores[pair] })
	fmt.Printf("%.2f %d\n", points, multiclass.Best(points))
	// Output: [0.86 1.15 0.97] 1
}

func TestNoMarginOutweighsAVoteAndZeroGoesToTheEarlierClass(t *testing.T) {
	scores := [][]float64{{-1e-9, 0}, {-1e-9, math.Copysign(0, -1)}, {-1e9, 0}}
	points := multiclass.Vote(make([]float64, 12), 3, 2, func(pair int) []float64 { return scores[pair] })
	if !(points[0] > points[2]) || points[1] != 2 || points[3] != 1 {
		t.Errorf("the points are %v", points)
	}
}

func TestOneVsRestOfAnyClassifierKeepsTheContracts(t *testing.T) {
	e := multiclass.OneVsRest{Base: pipeline.Pipeline{Estimator: svm.SVC{}}}
	if err := modeltest.Check(e, modeltest.Options{FillsMissing: true}); err != nil {
		t.Error(err)
	}
}

func TestTooManyClassesAndOtherTasksAreRefused(t *testing.T) {
	const n = multiclass.MaxClasses + 1
	d := &data.Set{X: data.Zeros(n, 1), Target: &data.Target{}}
	for i := range n {
		d.Target.Values = append(d.Target.Values, float64(i))
	}
	for _, base := range []model.Estimator{nil, svm.SVR{}, svm.SVC{}} {
		if _, err := (multiclass.OneVsRest{Base: base}).Train(t.Context(), d); !errors.Is(err, data.ErrInvalid) {
			t.Errorf("ovr(%T) ends with %v", base, err)
		}
	}
}

func TestMeasurementsAreNoClasses(t *testing.T) {
	for distinct, refused := range map[int]bool{40: true, 15: false} {
		d := &data.Set{X: data.Zeros(40, 1), Target: &data.Target{}}
		for i := range 40 {
			d.Target.Values = append(d.Target.Values, float64(i%distinct)/4)
		}
		if _, _, err := multiclass.Classes(d); errors.Is(err, data.ErrInvalid) != refused {
			t.Errorf("%d values in 40 rows: %v", distinct, err)
		}
	}
}
