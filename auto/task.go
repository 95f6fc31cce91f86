package auto

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/calibrate"
	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/metrics"
	"github.com/kernfit/kernfit/model"
)

const (
	// fewGrades is the most whole numbers that are taken for classes, whatever they are.
	fewGrades = 10
	// fewClasses is the most that are, if each repeats. Counts and ages have values that do not.
	fewClasses = 20
	// codedClasses is the most that are, if they count up from 0 or 1 and are about equally common.
	codedClasses = 64
)

// For returns the recipe for the task that the target of d suggests:
// classification for labels, for two values and for a few whole numbers that
// repeat, regression for counts and other numbers, and novelty detection for no target.
func For(d *data.Set) Recipe {
	switch {
	case d == nil || d.Target == nil:
		return Recipe{Goal: model.Novelty}
	case d.Target.Labels != nil || areClasses(d.Target):
		return Recipe{Goal: model.Classification}
	}
	return Recipe{Goal: model.Regression}
}

func areClasses(t *data.Target) bool {
	counts, rows, whole := map[float64]int{}, 0, true
	for _, x := range t.Values {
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
	case !whole || rows < 3*len(counts) || areCounts(counts) && !namesClasses(t.Name):
		return false
	case len(counts) <= fewClasses:
		return len(counts) <= fewGrades || slices.Min(slices.Collect(maps.Values(counts))) > 1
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

func namesClasses(name string) bool {
	return slices.ContainsFunc([]string{"class", "label", "type", "category", "kind", "code", "group", "species"}, func(word string) bool {
		return strings.Contains(data.FoldName(name), word)
	})
}

// areCounts reports whole numbers whose rows, within chance, rise to one peak and then thin out to a few, as the codes of classes do not.
func areCounts(rows map[float64]int) bool {
	const fewValues, fewRows, thinner, chance = 6, 10, 10, 2 // the last in standard deviations
	values := slices.Sorted(maps.Keys(rows))
	last, peak := len(values)-1, 0
	for k, value := range values {
		if rows[value] > rows[values[peak]] {
			peak = k
		}
	}
	if len(values) < fewValues || values[0] != 0 && len(values) <= fewGrades || rows[values[last]] > min(fewRows, rows[values[peak]]/thinner) {
		return false
	}
	for k, value := range values {
		inner := float64(rows[value+float64(cmp.Compare(peak, k))])
		if outer := float64(rows[value]); outer-inner > chance*math.Sqrt(outer+inner) {
			return false
		}
	}
	return true
}

// suitClasses sets the metrics of a classification. It refuses a target of names
// or free text, on which a search would take very long and learn nothing.
//
// Accuracy hardly tells models apart on few rows, or when a class is rare. The
// ROC area does: on 250 rows of six problems it chose the better probabilities in five.
func (s *search) suitClasses(d *data.Set) error {
	const (
		rareShare = 0.1
		// Of each class, so that every fold has one, or several.
		rareRows, rankedRows = 5, 15
	)
	classes, class := d.Target.Classes()
	if len(classes) > fewClasses && 2*len(classes) > d.Len() {
		return data.Invalid("the target %s has %d different labels in %d rows, too many to be classes; name another column as the target", d.Target.Name, len(classes), d.Len())
	}
	if s.metric, s.reported = metrics.Accuracy, metrics.Accuracy; len(classes) != 2 {
		return nil
	}
	var rows, weights [2]float64
	for i, c := range class {
		rows[c], weights[c] = rows[c]+1, weights[c]+d.Weight(i)
	}
	switch {
	case min(rows[0], rows[1]) < rareRows:
	case min(weights[0], weights[1]) < rareShare*(weights[0]+weights[1]):
		s.metric, s.reported, s.balanced = metrics.ROCArea, metrics.ROCArea, true
	case d.Len() <= nestedRows && min(rows[0], rows[1]) >= rankedRows:
		s.metric = metrics.ROCArea
	}
	return nil
}

// suitNumbers sets the metrics of a regression with wild targets, which a support vector machine
// resists. It refuses so many of them that the intervals would have to reach them.
func (s *search) suitNumbers(ctx context.Context, d *data.Set) error {
	if labels := d.Target.Labels; labels != nil {
		return data.Invalid("%s: the target holds labels such as %q, and regression predicts numbers", d.Place(0), labels[0])
	}
	if d.Target.Wild() == nil {
		return nil
	}
	d, err := s.prepare(job.Quiet(ctx), d, approach{}) // a category may account for them
	if err != nil {
		return err
	}
	wild := d.Wild(d.Target)
	if s.wild = wild != nil; !s.wild {
		return nil
	}
	if float64(len(wild)+1) > (1-calibrate.DefaultCoverage)*float64(d.Len()) {
		return d.CheckTame("a spec in full")
	}
	s.metric, s.reported = metrics.MAE, metrics.MAE // the RMSE would be that of those few rows, whatever the model
	job.Notice(ctx, "%s: the target is %s, far from nearly all others; such rows swell the estimate of error, so correct any that are slips",
		d.Place(wild[0]), data.NumberLabel(d.Target.Values[wild[0]]))
	return nil
}
