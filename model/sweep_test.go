package model_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/model"
)

// echo is an estimator and its model. Its one class tells its name and how many rows it was given.
type echo struct {
	name string
	rows int
}

func (echo) Task() model.Task             { return model.Classification }
func (e echo) Estimator() model.Estimator { return e }
func (echo) Summary() model.Summary       { return model.Summary{} }

func (e echo) Train(_ context.Context, d *data.Set) (model.Model, error) {
	if e.name == "" {
		return nil, errors.New("nameless")
	}
	return echo{e.name, d.Len()}, nil
}

func (e echo) Predict(context.Context, *data.Set, ...model.Extra) (*model.Prediction, error) {
	return &model.Prediction{Classes: []string{fmt.Sprint(e.name, e.rows)}}, nil
}

// chorus is a Sweeper that notes how many candidates and splits each call has.
type chorus struct {
	echo
	calls *[][2]int
}

func (c chorus) Sweep(ctx context.Context, s model.Sweep) error {
	*c.calls = append(*c.calls, [2]int{len(s.Candidates), len(s.Splits)})
	return s.RunSeparately(ctx)
}

func TestRunReportsEveryTrialInItsPlace(t *testing.T) {
	var (
		calls [][2]int
		mutex sync.Mutex
		got   [4][3]string
	)
	sweep := model.Sweep{
		Data:       &data.Set{X: data.Zeros(4, 1), Target: &data.Target{Labels: []string{"a", "b", "b", "b"}}},
		Candidates: []model.Estimator{chorus{echo{name: "w"}, &calls}, echo{name: "x"}, chorus{echo{name: "y"}, &calls}, echo{}},
		Splits:     []model.Split{{Train: []int{1, 2}, Test: []int{0}}, {Train: []int{0, 1}, Test: []int{2}}, {Train: []int{0, 1, 2}, Test: []int{3}}},
		Report: func(t model.Trial) {
			mutex.Lock()
			defer mutex.Unlock()
			if t.Err != nil {
				got[t.Candidate][t.Split] += t.Err.Error()
			} else {
				got[t.Candidate][t.Split] += t.Prediction.Classes[0]
			}
		},
	}
	if err := sweep.Run(t.Context()); err != nil {
		t.Fatal(err)
	}
	if want := [4][3]string{{"b", "w2", "w3"}, {"b", "x2", "x3"}, {"b", "y2", "y3"}, {"b", "nameless", "nameless"}}; got != want {
		t.Errorf("got %v, want %v", got, want)
	}
	if !slices.Equal(calls, [][2]int{{2, 2}}) {
		t.Errorf("the sweeper's calls had %v candidates and splits", calls)
	}
	if _, err := sweep.Predictions(t.Context(), echo{}, func() {}); err == nil || err.Error() != "fold 2 of 3: nameless" {
		t.Errorf("a failing fit gave %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := sweep.Run(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled run gave %v", err)
	}
}
