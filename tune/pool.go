package tune

import (
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/model"
)

// A layout merges the test rows of several splits into one ascending list.
type layout struct {
	rows    []int
	fold    []int // the split that holds out each of rows
	offset  []int // and its place among that split's test rows
	truth   *data.Set
	classes []string
}

func newLayout(d *data.Set, classes []string, splits []model.Split) *layout {
	type place struct{ fold, offset int }
	places := slices.Repeat([]place{{fold: -1}}, d.Len())
	for k, split := range splits {
		for r, i := range split.Test {
			places[i] = place{k, r}
		}
	}
	l := &layout{classes: classes}
	for i, p := range places {
		if p.fold >= 0 {
			l.rows, l.fold, l.offset = append(l.rows, i), append(l.fold, p.fold), append(l.offset, p.offset)
		}
	}
	l.truth = d.Subset(l.rows)
	return l
}

// pool joins the predictions of the splits into one.
func (l *layout) pool(parts []*model.Prediction) *model.Prediction {
	if l.classes != nil {
		parts = widen(parts, l.classes)
	}
	k := len(l.classes)
	return &model.Prediction{
		Rows: len(l.rows), Classes: l.classes, Targets: parts[0].Targets, Coverage: parts[0].Coverage,
		Class:         gather(l, parts, 1, func(p *model.Prediction) []int { return p.Class }),
		Score:         gather(l, parts, 1, func(p *model.Prediction) []float64 { return p.Score }),
		ClassScores:   gather(l, parts, k, func(p *model.Prediction) []float64 { return p.ClassScores }),
		Probabilities: gather(l, parts, k, func(p *model.Prediction) []float64 { return p.Probabilities }),
		Value:         gather(l, parts, max(1, len(parts[0].Targets)), func(p *model.Prediction) []float64 { return p.Value }),
		SD:            gather(l, parts, 1, func(p *model.Prediction) []float64 { return p.SD }),
		FunctionSD:    gather(l, parts, 1, func(p *model.Prediction) []float64 { return p.FunctionSD }),
		Lower:         gather(l, parts, 1, func(p *model.Prediction) []float64 { return p.Lower }),
		Upper:         gather(l, parts, 1, func(p *model.Prediction) []float64 { return p.Upper }),
		LogDensity:    gather(l, parts, 1, func(p *model.Prediction) []float64 { return p.LogDensity }),
		Novel:         gather(l, parts, 1, func(p *model.Prediction) []bool { return p.Novel }),
	}
}

// gather joins one output, of width values a row. It is nil unless every part has it.
func gather[T any](l *layout, parts []*model.Prediction, width int, output func(*model.Prediction) []T) []T {
	if slices.ContainsFunc(parts, func(p *model.Prediction) bool { return output(p) == nil }) {
		return nil
	}
	all := make([]T, 0, len(l.rows)*width)
	for r, fold := range l.fold {
		all = append(all, output(parts[fold])[l.offset[r]*width:][:width]...)
	}
	return all
}

// widen returns the predictions with a column for each of classes.
func widen(parts []*model.Prediction, classes []string) []*model.Prediction {
	if !slices.ContainsFunc(parts, func(p *model.Prediction) bool { return !slices.Equal(p.Classes, classes) }) {
		return parts
	}
	extreme := 1.0 // beyond every score
	for _, p := range parts {
		for _, s := range slices.Concat(p.Score, p.ClassScores) {
			extreme = max(extreme, s+1, 1-s)
		}
	}
	wide := make([]*model.Prediction, len(parts))
	for k, p := range parts {
		if wide[k] = p; !slices.Equal(p.Classes, classes) {
			wide[k] = widenOne(p, classes, extreme)
		}
	}
	return wide
}

func widenOne(p *model.Prediction, classes []string, extreme float64) *model.Prediction {
	position := make([]int, len(p.Classes))
	for c, name := range p.Classes {
		position[c] = slices.Index(classes, name)
	}
	spread := func(narrow []float64, absent float64) []float64 {
		if narrow == nil {
			return nil
		}
		wide := slices.Repeat([]float64{absent}, p.Rows*len(classes))
		for n, x := range narrow {
			wide[n/len(position)*len(classes)+position[n%len(position)]] = x
		}
		return wide
	}
	wide := &model.Prediction{Rows: p.Rows, Classes: classes, Class: make([]int, p.Rows), Probabilities: spread(p.Probabilities, 0)}
	for i, c := range p.Class {
		wide.Class[i] = position[c]
	}
	switch {
	case len(classes) == 2: // so the fold saw one class
		wide.Score = slices.Repeat([]float64{extreme * float64(2*position[0]-1)}, p.Rows)
	case len(position) == 1:
		wide.ClassScores = spread(make([]float64, p.Rows), -extreme)
	default:
		wide.ClassScores = spread(classScores(p), -extreme)
	}
	return wide
}

// classScores returns a score per row and class, also where there are two classes. It is nil if p has none.
func classScores(p *model.Prediction) []float64 {
	if len(p.Classes) != 2 {
		return p.ClassScores
	}
	var scores []float64
	for _, s := range p.Score {
		scores = append(scores, -s, s)
	}
	return scores
}
