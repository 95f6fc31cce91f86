package auto

import (
	"math"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/metrics"
	"github.com/kernfit/kernfit/model"
)

const (
	// fewClasses is the most whole numbers that are taken for classes, whatever they are.
	fewClasses = 20
	// codedClasses is the most that are, if they count up from 0 or 1 and are about equally common.
	codedClasses = 64
)

// For returns the recipe for the task that the target of d suggests:
// classification for labels, for two values and for a few whole numbers that
// repeat, regression for other numbers, and novelty detection for no target.
func For(d *data.Set) Recipe {
	switch {
	case d == nil || d.Target == nil:
		return Recipe{Goal: model.Novelty}
	case d.Target.Labels != nil || areClasses(d.Target.Values):
		return Recipe{Goal: model.Classification}
	}
	return Recipe{Goal: model.Regression}
}

func areClasses(values []float64) bool {
	counts, rows, whole := map[float64]int{}, 0, true
	for _, x := range values {
		if math.IsNaN(x) {
			continue
		}
		counts[x], rows, whole = counts[x]+1, rows+1, whole && x == math.Trunc(x)
		if len(counts) > codedClasses {
			return false
		}
	}
	switch {
	case len(counts) <= 2:
		return true
	case !whole || rows < 3*len(counts):
		return false
	case len(counts) <= fewClasses:
		return true
	}
	first := 1
	if counts[0] > 0 {
		first = 0
	}
	sizes := make([]int, len(counts))
	for k := range sizes {
		sizes[k] = counts[float64(first+k)]
	}
	return slices.Max(sizes) <= 3*slices.Min(sizes)
}

// classMetric returns the metric to search by. It refuses a target of names or
// free text, on which a search would take very long and learn nothing.
func classMetric(d *data.Set) (metrics.Metric, error) {
	// Accuracy hardly tells models apart when a class has under rareShare of the
	// rows. The ROC area does, given rankedRows of them to spread over the folds.
	const rareShare, rankedRows = 0.1, 15
	classes, class := d.Target.Classes()
	if len(classes) > fewClasses && 2*len(classes) > d.Len() {
		return metrics.Metric{}, data.Invalid("the target %s has %d different labels in %d rows, too many to be classes; name another column as the target", d.Target.Name, len(classes), d.Len())
	}
	if len(classes) == 2 {
		var rows, weights [2]float64
		for i, c := range class {
			rows[c], weights[c] = rows[c]+1, weights[c]+d.Weight(i)
		}
		if min(rows[0], rows[1]) >= rankedRows && min(weights[0], weights[1]) < rareShare*(weights[0]+weights[1]) {
			return metrics.ROCArea, nil
		}
	}
	return metrics.Accuracy, nil
}
