package metrics_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/metrics"
	"github.com/kernfit/kernfit/model"
)

func truthOf(t *data.Target, weights []float64) *data.Set {
	return &data.Set{X: data.Zeros(t.Len(), 0), Target: t, Weights: weights}
}

func numbers(values ...float64) *data.Set { return truthOf(&data.Target{Values: values}, nil) }
func labels(names ...string) *data.Set    { return truthOf(&data.Target{Labels: names}, nil) }

// classified returns 60 weighted rows of k classes, whose probabilities have many ties.
func classified(k int) (*model.Prediction, *data.Set) {
	p := &model.Prediction{Rows: 60, Classes: []string{"0", "1", "2"}[:k]}
	var targets, weights []float64
	for i := range p.Rows {
		y, row, sum := (i*i/3+i/7)%k, make([]float64, k), 0.0
		row[y] = 2
		for c := range row {
			row[c] += float64(1 + (i*7+c*3+i/5)%5)
			sum += row[c]
		}
		for _, x := range row {
			p.Probabilities = append(p.Probabilities, x/sum)
		}
		p.Class = append(p.Class, slices.Index(row, slices.Max(row)))
		targets, weights = append(targets, float64(y)), append(weights, 1+float64(i%4)/2)
	}
	return p, truthOf(&data.Target{Values: targets}, weights)
}

func regressed() (*model.Prediction, *data.Set) {
	p := &model.Prediction{Rows: 60}
	var targets, weights []float64
	for i := range p.Rows {
		y := 3*math.Sin(float64(i)) + float64(i)/10
		p.Value = append(p.Value, y+math.Cos(float64(3*i)))
		targets, weights = append(targets, y), append(weights, 1+float64(i%4)/2)
	}
	return p, truthOf(&data.Target{Values: targets}, weights)
}

func evaluate(t *testing.T, p *model.Prediction, truth *data.Set) *metrics.Report {
	t.Helper()
	report, err := metrics.Evaluate(p, truth)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func values(r *metrics.Report) (values []float64) {
	for _, f := range r.Figures {
		values = append(values, f.Value)
	}
	return values
}

func near(a, b float64) bool { return math.Abs(a-b) <= 1e-12*max(1, math.Abs(b)) }

func wantValues(t *testing.T, p *model.Prediction, truth *data.Set, want ...float64) {
	t.Helper()
	if got := values(evaluate(t, p, truth)); !slices.EqualFunc(got, want, near) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// The wanted figures are those of sklearn.metrics 1.9 with sample_weight.
func TestFiguresAgreeWithScikitLearn(t *testing.T) {
	p, truth := classified(2)
	wantValues(t, p, truth, 0.6142857142857143, 0.6153846153846154, 0.5668449197860963, 0.8653846153846154, 0.8955223880597014, 0.43570249056748456, 0.1357211574224046)
	p, truth = classified(3)
	wantValues(t, p, truth, 0.4380952380952381, 0.4377373171490819, 0.43473725826667003, 0.879451016736104, 0.8576616666730418, 0.8470404472257225, 0.508104910298772)
	p, truth = regressed()
	wantValues(t, p, truth, 0.6877658963950801, 0.6122801512815471, 0.9366382747026321)
}

func TestBaselinesAreTheFiguresOfAConstantClassifier(t *testing.T) {
	for k := 2; k <= 3; k++ {
		p, truth := classified(k)
		shares := make([]float64, k)
		for i, y := range truth.Target.Values {
			shares[int(y)] += truth.Weights[i] / 105
		}
		constant := &model.Prediction{
			Rows: p.Rows, Classes: p.Classes, Probabilities: slices.Repeat(shares, p.Rows),
			Class: slices.Repeat([]int{slices.Index(shares, slices.Max(shares))}, p.Rows),
		}
		var baselines []float64
		for _, f := range evaluate(t, p, truth).Figures {
			baselines = append(baselines, *f.Baseline)
		}
		wantValues(t, constant, truth, baselines...)
	}
}

func TestRegressionFiguresAndBaselinesInAnyUnit(t *testing.T) {
	for _, u := range []float64{1, 1e200} {
		p := &model.Prediction{Rows: 3, Value: []float64{0, 2 * u, 6 * u}, Lower: []float64{0, 1.5 * u, 5 * u}, Upper: []float64{u, 2.5 * u, 9 * u}}
		want := [][2]float64{{math.Sqrt(5.0/3) * u, math.Sqrt(38.0/3) * u}, {u, 8 * u / 3}, {33.0 / 38, 0}, {2.0 / 3, 0}, {2 * u, 8 * u}}
		figures := evaluate(t, p, numbers(0, u, 8*u)).Figures
		if len(figures) != len(want) {
			t.Fatalf("got %d figures, want %d", len(figures), len(want))
		}
		for k, f := range figures {
			if !near(f.Value, want[k][0]) || (f.Baseline != nil && !near(*f.Baseline, want[k][1])) {
				t.Errorf("unit %g: %s is %v, want %v", u, f.Name, f, want[k])
			}
		}
	}
}

func TestROCAreaIsTheChanceOfTheRightOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	p := &model.Prediction{Rows: 200, Classes: []string{"0", "1"}, Class: make([]int, 200)}
	var y []float64
	for i := range p.Rows {
		y = append(y, float64(random.IntN(2)))
		p.Score = append(p.Score, y[i]+float64(random.IntN(4)))
	}
	var ordered, pairs float64
	for i := range y {
		for j := range y {
			if y[i] > y[j] {
				ordered, pairs = ordered+min(1, max(0, 0.5+p.Score[i]-p.Score[j])), pairs+1
			}
		}
	}
	for class := range p.Classes {
		curve, err := metrics.ClassCurve(p, numbers(y...), class)
		if err != nil || len(curve) != 5 || !near(curve.ROCArea(), ordered/pairs) {
			t.Errorf("class %d: %d points, area %v, error %v; want 5 points and %v", class, len(curve), curve.ROCArea(), err, ordered/pairs)
		}
	}
}

func TestWeightsRepeatOrRemoveRows(t *testing.T) {
	p := &model.Prediction{Rows: 4, Classes: []string{"a", "b"}, Class: []int{0, 1, 1, 0}, Score: []float64{-1, 2, 1, -3}}
	weighted := truthOf(&data.Target{Labels: []string{"a", "a", "b", "b"}}, []float64{2, 1, 1, 0})
	repeated := &model.Prediction{Rows: 4, Classes: p.Classes, Class: []int{0, 0, 1, 1}, Score: []float64{-1, -1, 2, 1}}
	wantValues(t, p, weighted, values(evaluate(t, repeated, labels("a", "a", "a", "b")))...)
}

func TestAnUnseenClassIsWrongAndAMissingOneIsSkipped(t *testing.T) {
	p := &model.Prediction{Rows: 4, Classes: []string{"a", "b"}, Class: []int{0, 1, 1, 0}, Probabilities: []float64{1, 0, 0, 1, 0, 1, 1, 0}}
	report := evaluate(t, p, labels("a", "b", "c", ""))
	if report.Rows != 3 || report.Skipped != 1 || !slices.Equal(report.Confusion.Unseen(), []string{"c"}) || report.Classes[2].Precision != nil {
		t.Errorf("got %+v", report)
	}
	wantValues(t, p, labels("a", "b", "c", ""), 2.0/3, 2.0/3, 2.0/3, 0.75, 0.5, 52*math.Ln2/3, 1.0/3)
}

func TestF1IsThatOfTheClassThatIsSought(t *testing.T) {
	// One of the two rows of the earlier class is found, and the six others are right.
	for _, c := range []struct {
		earlier, later string
		f1             float64
	}{{"sepsis", "well", 2.0 / 3}, {"0", "1", 12.0 / 13}, {"no", "yes", 12.0 / 13}} {
		p := &model.Prediction{Rows: 8, Classes: []string{c.earlier, c.later}, Class: []int{0, 1, 1, 1, 1, 1, 1, 1}}
		truth := labels(append([]string{c.earlier, c.earlier}, slices.Repeat([]string{c.later}, 6)...)...)
		if got, err := metrics.F1.Score(p, truth); err != nil || !near(got, c.f1) {
			t.Errorf("%s and %s: F1 is %v (%v), want %v", c.earlier, c.later, got, err, c.f1)
		}
	}
}

func TestLabelsMatchWhateverTheirSpelling(t *testing.T) {
	classes, class := metrics.TrueClasses([]string{"-1", "1", "007", "7", "yes"}, labels("+1", "-1.0", "1e0", "007", "7", "7.0", "YES", "").Target)
	if want := []int{1, 0, 1, 2, 3, 5, 4, -1}; !slices.Equal(class, want) || classes[5] != "7.0" {
		t.Errorf("got %v of %v, want %v", class, classes, want)
	}
}

func TestUndefinedFiguresAreLeftOutOrRefused(t *testing.T) {
	oneClass := &model.Prediction{Rows: 2, Classes: []string{"a", "b"}, Class: []int{0, 0}, Score: []float64{-1, -2}}
	constant := &model.Prediction{Rows: 3, Value: []float64{0.1, 0.1, 0.4}}
	wantValues(t, oneClass, labels("a", "a"), 1, 1)
	wantValues(t, constant, numbers(0.1, 0.1, 0.1), math.Sqrt(0.03), 0.1)
	if _, err := metrics.ROCArea.Score(oneClass, labels("a", "a")); !errors.Is(err, metrics.ErrUndefined) {
		t.Errorf("ROC area of one class: %v", err)
	}
	if _, err := metrics.R2.Score(constant, numbers(0.1, 0.1, 0.1)); !errors.Is(err, metrics.ErrUndefined) {
		t.Errorf("R² of a constant: %v", err)
	}
}

func TestBadInputIsInvalid(t *testing.T) {
	p := &model.Prediction{Rows: 2, Value: []float64{1, 2}}
	for name, truth := range map[string]*data.Set{
		"no target": {X: data.Zeros(2, 0)}, "text": labels("a", "b"), "other length": numbers(1),
		"infinite": numbers(1, math.Inf(1)), "all missing": numbers(math.NaN(), math.NaN()), "nil": nil,
	} {
		if _, err := metrics.Evaluate(p, truth); !errors.Is(err, data.ErrInvalid) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if _, err := metrics.LogLoss.Score(p, numbers(1, 2)); !errors.Is(err, data.ErrInvalid) {
		t.Errorf("log loss without probabilities: got %v", err)
	}
	if _, err := metrics.Named("coverage"); !errors.Is(err, data.ErrInvalid) {
		t.Errorf("a descriptive metric by name: got %v", err)
	}
}

func TestNovelFractionNeedsNoTarget(t *testing.T) {
	p := &model.Prediction{Rows: 3, Novel: []bool{true, false, false}, Score: []float64{-1, 1, 1}}
	wantValues(t, p, &data.Set{X: data.Zeros(3, 0), Weights: []float64{2, 1, 1}}, 0.5)
}
