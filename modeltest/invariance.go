package modeltest

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/model"
)

// agrees fits on train, and compares the prediction for test with want.
func (t *trial) agrees(train, test *data.Set, want *model.Prediction) error {
	got, err := fitAndPredict(t.estimator, train, test)
	if err != nil {
		return err
	}
	return compare(got, want, t.Tolerance)
}

// equivalent checks that two training sets give the same model.
func (t *trial) equivalent(a, b *data.Set) error {
	want, err := fitAndPredict(t.estimator, a, t.test)
	if err != nil {
		return err
	}
	return t.agrees(b, t.test, want)
}

func (t *trial) sparseRows() error {
	if err := t.agrees(t.train, sparse(t.test), t.prediction); err != nil {
		return explain("to predict", err)
	}
	return explain("to fit", t.agrees(sparse(t.train), t.test, t.prediction))
}

// everyThird is the weight w for every third row, and 1 for the others.
func everyThird(w float64) func(i int) float64 {
	return func(i int) float64 {
		if i%3 == 0 {
			return w
		}
		return 1
	}
}

func (t *trial) weightZero() error {
	weight := everyThird(0)
	removed := t.train.Subset(rowsWhere(t.train, func(i int) bool { return weight(i) > 0 }))
	// The rows without weight move far away, where any effect of theirs would show.
	moved := mapCells(t.train, func(i, _ int, x float64) float64 { return x + 100*(1-weight(i)) })
	return t.equivalent(removed, reweighted(moved, weight))
}

func (t *trial) weightTwo() error {
	weight := everyThird(2)
	twice := rowsWhere(t.train, func(i int) bool { return weight(i) == 2 })
	return t.equivalent(t.train.Subset(append(allRows(t.train), twice...)), reweighted(t.train, weight))
}

func (t *trial) rowOrder() error {
	return t.agrees(t.train.Subset(rand.New(rand.NewPCG(2, 3)).Perm(t.train.Len())), t.test, t.prediction)
}

// classNames gives the classes names that sort the other way round.
func (t *trial) classNames() error {
	if t.estimator.Task() != model.Classification {
		return nil
	}
	classes, class := t.train.Target.Classes()
	want := mirrored(t.prediction)
	renamed := &data.Target{Name: t.train.Target.Name}
	for _, c := range class {
		renamed.Labels = append(renamed.Labels, want.Classes[len(classes)-1-c])
	}
	return t.agrees(t.train.WithTarget(renamed), t.test, want)
}

// mirrored returns p with its classes in reverse order, and renamed 9, 10, 11, ….
func mirrored(p *model.Prediction) *model.Prediction {
	k := len(p.Classes)
	m := &model.Prediction{
		Rows: p.Rows, Score: scaled(p.Score, -1),
		ClassScores: reversedRows(p.ClassScores, k), Probabilities: reversedRows(p.Probabilities, k),
	}
	for c := range k {
		m.Classes = append(m.Classes, strconv.Itoa(9+c))
	}
	for _, c := range p.Class {
		m.Class = append(m.Class, k-1-c)
	}
	pair := func(a, b int) int { return a*k - a*(a+1)/2 + b - a - 1 }
	for row := range slices.Chunk(p.Pairwise, k*(k-1)/2) {
		for a := range k {
			for b := a + 1; b < k; b++ {
				m.Pairwise = append(m.Pairwise, -row[pair(k-1-b, k-1-a)])
			}
		}
	}
	return m
}

func reversedRows(values []float64, width int) []float64 {
	values = slices.Clone(values)
	for row := range slices.Chunk(values, width) {
		slices.Reverse(row)
	}
	return values
}

func (t *trial) units() error {
	convert := func(_, j int, x float64) float64 { return x * []float64{1e6, 1e-6, 1}[j%3] }
	converted := *t.prediction
	converted.LogDensity = slices.Clone(converted.LogDensity)
	for j := range t.train.X.Width() { // a density is per unit of each column
		floats.AddConst(-math.Log(convert(0, j, 1)), converted.LogDensity)
	}
	err := t.agrees(mapCells(t.train, convert), mapCells(t.test, convert), &converted)
	if err != nil || t.estimator.Task() != model.Regression {
		return explain("of the columns", err)
	}
	for _, factor := range []float64{1e6, 1e-6} {
		want := *t.prediction
		want.Value, want.Lower, want.Upper = scaled(want.Value, factor), scaled(want.Lower, factor), scaled(want.Upper, factor)
		want.SD, want.FunctionSD = scaled(want.SD, factor), scaled(want.FunctionSD, factor)
		target := &data.Target{Name: t.train.Target.Name, Values: scaled(t.train.Target.Values, factor)}
		if err := t.agrees(t.train.WithTarget(target), t.test, &want); err != nil {
			return explain("of the target", err)
		}
	}
	return nil
}

func (t *trial) origin() error {
	shift := func(_, j int, x float64) float64 {
		if j == 0 {
			return x + 1e9
		}
		return x
	}
	return explain("with 1e9 added to a column", t.agrees(mapCells(t.train, shift), mapCells(t.test, shift), t.prediction))
}
