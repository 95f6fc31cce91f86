package dropin

import (
	"context"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/calibrate"
	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/libsvm"
	"github.com/kernfit/kernfit/multiclass"
)

// probabilityFolds is the number of folds on whose held-out rows -b 1 learns.
const probabilityFolds = 5

// sideBySide is the number of pairs of classes that are fitted at once, and that share the memory.
// It is fixed so that results do not depend on the number of threads.
const sideBySide = 8

// sigmoids fits Platt's sigmoid for each pair of classes, and returns with each the lines that its folds printed.
func (t *trainer) sigmoids(ctx context.Context, d *data.Set, g *grouping) ([]calibrate.Sigmoid, []strings.Builder, error) {
	pairs := multiclass.Pairs(len(g.labels))
	sigmoids, logs := make([]calibrate.Sigmoid, len(pairs)), make([]strings.Builder, len(pairs))
	for batch := range slices.Chunk(data.Positions[int](0, len(pairs)), sideBySide) {
		share := job.WithMemory(ctx, job.Memory(ctx)/int64(len(batch)))
		var folds [][][]int
		for _, p := range batch { // drawn in order
			folds = append(folds, t.random.deal(probabilityFolds, data.Positions[int](0, g.size(pairs[p]))))
		}
		err := par.Try(len(batch), func(k int) (err error) {
			p, inner := batch[k], *t
			inner.probabilities, inner.console = false, &console{stdout: &logs[p], stderr: t.stderr, quiet: t.quiet}
			sigmoids[p], err = inner.sigmoid(share, d, g, pairs[p], folds[k])
			return err
		})
		if err != nil {
			return nil, nil, err
		}
	}
	return sigmoids, logs, nil
}

// sigmoid fits one pair's. Its folds number the rows of the first class, and then those of the second.
func (t *trainer) sigmoid(ctx context.Context, d *data.Set, g *grouping, pair [2]int, folds [][]int) (calibrate.Sigmoid, error) {
	first, second := g.rows[pair[0]], g.rows[pair[1]]
	scores, err := heldOut(d.Subset(slices.Concat(first, second)), folds, func(train, test *data.Set) ([]float64, error) {
		return t.scoresFor(ctx, g.labels[pair[0]], train, test)
	})
	if err != nil {
		return calibrate.Sigmoid{}, err
	}
	positive := append(slices.Repeat([]bool{true}, len(first)), make([]bool, len(second))...)
	return calibrate.FitFreeSigmoid(scores, positive, nil)
}

// scoresFor trains on rows of at most two classes, and returns decision values that are positive for the given one.
func (t *trainer) scoresFor(ctx context.Context, label int, train, test *data.Set) ([]float64, error) {
	g := group(train)
	switch {
	case len(g.labels) == 1 && g.labels[0] == label:
		return slices.Repeat([]float64{1}, test.Len()), nil
	case len(g.labels) == 1:
		return slices.Repeat([]float64{-1}, test.Len()), nil
	case g.labels[0] != label:
		g.reverse()
	}
	m, err := t.trainClassifier(ctx, train, g)
	if err != nil {
		return nil, err
	}
	return m.Expansion.Evaluate(ctx, test)
}

// laplaceScale returns the mean size of the held-out errors, without those
// beyond five standard deviations of a Laplace distribution fitted to them all.
func (t *trainer) laplaceScale(ctx context.Context, d *data.Set) (*float64, error) {
	inner := *t
	inner.probabilities = false
	sizes, err := inner.crossValidate(ctx, d, probabilityFolds)
	if err != nil {
		return nil, err
	}
	for i, y := range d.Target.Values {
		sizes[i] = math.Abs(sizes[i] - y)
	}
	limit := 5 * math.Sqrt2 * floats.Sum(sizes) / float64(len(sizes))
	sizes = slices.DeleteFunc(sizes, func(size float64) bool { return size > limit })
	sigma := floats.Sum(sizes) / float64(len(sizes))
	t.info("%s %s", laplaceNote, brief(sigma))
	return &sigma, nil
}

func (t *trainer) densityMarks(ctx context.Context, m *libsvm.Model, d *data.Set) ([]float64, error) {
	scores, err := m.Expansion.Evaluate(ctx, d)
	if err != nil {
		return nil, err
	}
	marks := libsvm.DensityMarks(scores)
	if marks == nil {
		t.warn("the model gets no probabilities, because fewer than %d rows lie inside its region, or outside", libsvm.MarkCount/2)
	}
	return marks, nil
}
