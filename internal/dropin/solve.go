package dropin

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/outputs"
	"github.com/kernfit/kernfit/libsvm"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/multiclass"
	"github.com/kernfit/kernfit/svm"
)

// solve runs the solver. g is nil unless the rows have classes.
func (t *trainer) solve(ctx context.Context, d *data.Set, g *grouping) (*svm.Machines, error) {
	fitted, err := svm.FitWithin(ctx, t.estimator(g), d, t.tolerance)
	if stalled, ok := errors.AsType[*model.ConvergenceError](err); ok {
		stalled.Advice = "scale the features with svm-scale, or try a lower -c, a higher -n or a higher -e"
	}
	return fitted, err
}

func (t *trainer) estimator(g *grouping) model.Estimator {
	// -e is also the relative tolerance, for problems so small in scale that an absolute one would hold at the start.
	tol := min(t.tolerance, 1)
	switch t.kind {
	case libsvm.CSVC:
		weights := map[string]float64{}
		for _, label := range g.labels {
			weights[strconv.Itoa(label)] = t.weight(label)
		}
		return svm.SVC{C: t.cost, ClassWeight: multiclass.Weight{Of: weights}, Kernel: t.kernel, Tol: tol}
	case libsvm.NuSVC:
		// The whole file allows ν, but a fold of it may be less balanced.
		return svm.NuSVC{Nu: min(t.nu, g.largestNu()), Kernel: t.kernel, Tol: tol}
	case libsvm.OneClass:
		return svm.OneClass{Nu: t.nu, Kernel: t.kernel, Tol: tol}
	case libsvm.EpsilonSVR:
		return svm.SVR{C: t.cost, Epsilon: &t.epsilon, Kernel: t.kernel, Tol: tol}
	}
	return svm.NuSVR{C: t.cost, Nu: t.nu, Kernel: t.kernel, Tol: tol}
}

func (t *trainer) trainClassifier(ctx context.Context, d *data.Set, g *grouping) (m *libsvm.Model, err error) {
	m = &libsvm.Model{Type: t.kind, Labels: g.labels}
	fitted := &svm.Machines{Expansion: &model.Expansion{Kernel: t.kernel, Rows: d.Subset(nil), Coefficients: data.Zeros(0, 0)}}
	if len(g.labels) == 1 {
		t.info("WARNING: training data in only one class. The model always answers %d.", g.labels[0])
	} else if fitted, err = t.solve(ctx, d, g); err != nil {
		return nil, err
	}
	machines, err := adopt(m, fitted.Expansion)
	if err != nil {
		return nil, err
	}
	var logs []strings.Builder
	if t.probabilities {
		if m.Sigmoids, logs, err = t.sigmoids(ctx, d, g); err != nil {
			return nil, err
		}
	}
	for p, pair := range multiclass.Pairs(len(g.labels)) {
		if logs != nil {
			t.info("%s", strings.TrimSuffix(logs[p].String(), "\n"))
		}
		r := newReport(m, p, fitted, machines[p].Output, g.size(pair))
		r.upper, r.lower = t.cost*t.weight(g.labels[pair[0]]), t.cost*t.weight(g.labels[pair[1]])
		t.print(r)
	}
	t.info("Total nSV = %d", m.Expansion.Rows.Len())
	return m, nil
}

// adopt gives m the expansion of an [svm.Classifier], whose classes are sorted
// and whose scores are positive for the later class, in the order and with the
// signs of m's labels. It returns the machine of e behind each of m's pairs.
func adopt(m *libsvm.Model, e *model.Expansion) (machines []outputs.Source, err error) {
	position, sorted := map[float64]int{}, slices.Sorted(slices.Values(m.Labels))
	from := make([]int, len(m.Labels))
	for class, label := range m.Labels {
		position[float64(label)] = class
		from[class], _ = slices.BinarySearch(sorted, label)
	}
	for _, label := range e.Rows.Target.Values {
		m.Class = append(m.Class, position[label])
	}
	if m.Expansion, _, err = outputs.SwapSides(e, nil, from); err == nil {
		m.Expansion.Tolerance = 0 // as when the file is read
	}
	return outputs.OfPairs(from), err
}
