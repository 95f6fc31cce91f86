package stream_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/online"
	"github.com/kernfit/kernfit/pipeline"
	"github.com/kernfit/kernfit/prep"
	"github.com/kernfit/kernfit/stream"
	"github.com/kernfit/kernfit/svm"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// readings has a counter, two numbers and a category, on which the target depends. Some cells and targets are missing.
func readings(t testing.TB, n int) *data.Set {
	random := rand.New(rand.NewPCG(1, 2))
	var values, target []float64
	var modes []string
	for i := range n {
		x, mode := []float64{float64(i), 1e6 + 100*random.NormFloat64(), random.Float64()}, random.IntN(2)
		y := math.Copysign(1, (x[1]-1e6)*(float64(mode)-0.5))
		switch i % 50 {
		case 3:
			x[2] = math.NaN()
		case 7:
			y = math.NaN()
		case 9:
			x[2] = 1e300
		}
		values, target, modes = append(values, x...), append(target, y), append(modes, []string{"on", "off"}[mode])
	}
	x, err := data.NewDense(n, 3, values)
	check(t, err)
	return &data.Set{
		X: x, Columns: []data.Column{{Name: "id"}, {Name: "speed"}, {Name: "noise"}},
		Text: []data.TextColumn{{Name: "mode", Values: modes}}, Target: &data.Target{Name: "y", Values: target},
	}
}

func learnAll(t testing.TB, e model.Estimator, d *data.Set) []online.Answer {
	s, err := stream.New(e, 150)
	check(t, err)
	answers, err := s.Learn(t.Context(), d)
	check(t, err)
	return answers
}

func TestStoppingAnywhereChangesNoAnswer(t *testing.T) {
	d := readings(t, 1500)
	for _, e := range []model.Estimator{
		online.Alarm{Budget: 100}, online.NORMA{Budget: 50}, online.NORMA{Loss: online.Huber, Nu: 0.3},
		pipeline.Pipeline{Steps: []prep.Step{prep.Standardize{}}, Estimator: online.Perceptron{Kernel: kernel.Linear{}}},
	} {
		s, err := stream.New(e, 150)
		check(t, err)
		var got []online.Answer
		for size := 0; len(got) < d.Len(); size += 1 + size/3 {
			answers, err := s.Learn(t.Context(), d.Slice(len(got), min(d.Len(), len(got)+size)))
			check(t, err)
			var file bytes.Buffer
			check(t, model.Save(&file, s.State()))
			saved, err := model.Load(&file)
			check(t, err)
			s, err = stream.Resume(saved)
			check(t, err)
			got = append(got, answers...)
		}
		if want := learnAll(t, e, d); fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("%T: the answers differ", e)
		}
	}
}

func TestARowIsAnsweredBeforeItsTargetIsSeen(t *testing.T) {
	d := readings(t, 200)
	want := learnAll(t, online.NORMA{}, d)
	for _, i := range []int{0, 1, 16, 17, 156, 199} {
		flipped := slices.Clone(d.Target.Values)
		flipped[i] = -flipped[i]
		if got := learnAll(t, online.NORMA{}, d.WithTarget(&data.Target{Values: flipped}))[i]; got != want[i] {
			t.Errorf("row %d: got %+v, want %+v", i, got, want[i])
		}
	}
}

func TestCategoriesAreLearnedAndOnlyBadRowsAreRefused(t *testing.T) {
	d, right := readings(t, 2000), 0
	for i, a := range learnAll(t, online.NORMA{}, d) {
		if (a.Err != nil) != (i%50 == 9) || a.Ready != (i > 0 && a.Err == nil) {
			t.Fatalf("row %d: got %+v", i, a)
		}
		if i >= 1000 && a.Label == d.Target.Label(i) {
			right++
		}
	}
	if right < 900 {
		t.Errorf("%d of the last 1000 answers are right", right)
	}
	for i, a := range learnAll(t, online.Alarm{}, d) {
		if (a.Err != nil) != (i%50 == 9 || i%50 == 3) {
			t.Fatalf("the alarm, row %d: got %+v", i, a)
		}
	}
}

func TestAFittedModelGoesOnWithoutAWarmup(t *testing.T) {
	d := readings(t, 50).Slice(10, 50)
	m, err := pipeline.Pipeline{Estimator: online.NORMA{}}.Fit(t.Context(), d)
	check(t, err)
	want, err := m.Predict(t.Context(), d)
	check(t, err)
	s, err := stream.Resume(m)
	check(t, err)
	answers, err := s.Learn(t.Context(), d)
	if check(t, err); s.Warming() || math.Abs(answers[0].Score-want.Score[0]) > 1e-12 {
		t.Errorf("got %+v, want the score %v", answers[0], want.Score[0])
	}
}

func TestAColumnThatChangesItsKindStartsTheWarmupAgain(t *testing.T) {
	d := readings(t, 300)
	misread := d.Slice(0, 2).WithX(data.Zeros(2, 2), d.Columns[:2])
	misread.Text = append(misread.Text, data.TextColumn{Name: "noise", Values: []string{"init", "0.5"}})
	s, err := stream.New(online.NORMA{}, 150)
	check(t, err)
	_, err = s.Learn(t.Context(), misread)
	check(t, err)
	got, err := s.Learn(t.Context(), d)
	if check(t, err); got[299] != learnAll(t, online.NORMA{}, d)[299] {
		t.Error("the misread rows have had an effect")
	}
}

func TestAModelThatCannotStreamIsRefused(t *testing.T) {
	if _, err := stream.New(svm.SVC{}, 0); !errors.Is(err, data.ErrInvalid) {
		t.Errorf("svc: got %v", err)
	}
	s, err := stream.New(online.NORMA{Kernel: kernel.RBF{Gamma: -1}}, 20)
	check(t, err)
	if answers, err := s.Learn(t.Context(), readings(t, 100)); !errors.Is(err, data.ErrInvalid) || len(answers) > 25 {
		t.Errorf("a negative gamma: got %d answers and %v", len(answers), err)
	}
}

// An alarm watches a reading that drifts upwards, and once falls back to where it began.
func Example() {
	s, err := stream.New(online.Alarm{FalseAlarm: 0.0001}, 0)
	if err != nil {
		log.Fatal(err)
	}
	for i := range 5000 {
		reading := 20 + float64(i)/1000 + math.Sin(float64(i))
		if i == 4000 {
			reading = 20
		}
		row, _ := data.FromRows([][]float64{{reading}})
		answers, err := s.Learn(context.Background(), row)
		if err != nil {
			log.Fatal(err)
		}
		if answers[0].Score < -5 {
			fmt.Println("alarm at row", i)
		}
	}
	// Output: alarm at row 4000
}
