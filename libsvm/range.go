package libsvm

import (
	"cmp"
	"math"
	"slices"

	"github.com/kernfit/kernfit/data"
)

// A Range is the scaling that svm-scale learns and keeps in a range file. It
// maps each feature's interval in the training rows onto one common interval.
type Range struct {
	// To is the interval that features are mapped onto.
	To Interval
	// Features lists, by ascending index, those that vary. Scaling drops all others.
	Features []Feature
	// Target is nil unless targets are scaled too.
	Target *Mapping
}

// An Interval is the numbers from Min to Max.
type Interval struct{ Min, Max float64 }

// A Feature is an index of LIBSVM text, with the interval of its values. A row that lacks it has the value 0.
type Feature struct {
	Index int
	Interval
}

// A Mapping is the linear function that takes one interval onto another.
type Mapping struct{ From, To Interval }

// At returns the image of x. The ends map exactly, and values beyond them are not clipped.
func (m Mapping) At(x float64) float64 {
	switch x {
	case m.From.Min:
		return m.To.Min
	case m.From.Max:
		return m.To.Max
	}
	return m.To.Min + (m.To.Max-m.To.Min)*(x-m.From.Min)/(m.From.Max-m.From.Min)
}

// MeasureFeatures returns the features that vary among the rows of d.
func MeasureFeatures(d *data.Set) []Feature {
	if d.X.IsHollow() {
		used, first := d.X.UsedColumns(), firstIndex(d)
		features := measureFeatures(d.WithX(d.X.Select(used), nil))
		for k, f := range features {
			features[k].Index = first + used[f.Index-first]
		}
		return features
	}
	return measureFeatures(d)
}

func measureFeatures(d *data.Set) []Feature {
	intervals, stored := make([]Interval, d.X.Width()), make([]int, d.X.Width())
	for i := range d.Len() {
		row := d.X.Row(i)
		for k, x := range row.Values {
			j := row.Column(k)
			if in := &intervals[j]; stored[j] == 0 {
				*in = Interval{x, x}
			} else if x < in.Min {
				in.Min = x
			} else if x > in.Max {
				in.Max = x
			}
			stored[j]++
		}
	}
	var features []Feature
	for j, in := range intervals {
		if stored[j] < d.Len() {
			in = Interval{min(in.Min, 0), max(in.Max, 0)}
		}
		if in.Min < in.Max {
			features = append(features, Feature{firstIndex(d) + j, in})
		}
	}
	return features
}

// Check reports an interval that is empty or too wide to compute with, and features that are out of order.
func (r *Range) Check() error {
	if !r.To.proper() {
		return data.Invalid("the limits of scaled features are %v and %v; the first must be below the second", r.To.Min, r.To.Max)
	}
	if t := r.Target; t != nil && (!t.To.proper() || !(t.From.proper() || t.From.Min == t.From.Max)) {
		return data.Invalid("targets from %v to %v cannot be scaled onto %v to %v", t.From.Min, t.From.Max, t.To.Min, t.To.Max)
	}
	previous := -1
	for _, f := range r.Features {
		if f.Index <= previous || f.Index > MaxIndex {
			return data.Invalid("feature %d is repeated, out of order or not between 0 and %d", f.Index, MaxIndex)
		}
		if !f.proper() {
			return data.Invalid("feature %d runs from %v to %v, which cannot be scaled", f.Index, f.Min, f.Max)
		}
		previous = f.Index
	}
	return nil
}

func (in Interval) proper() bool { return in.Min < in.Max && in.Max-in.Min <= math.MaxFloat64 }

// Scale returns the rows of d with their features, and perhaps their numeric
// targets, scaled. A value that overflows is an error. The result stores no zeros.
func (r *Range) Scale(d *data.Set) (*data.Set, error) {
	if err := cmp.Or(r.Check(), d.Check()); err != nil {
		return nil, err
	}
	numbering, first := data.FromOne, 1
	if len(r.Features) > 0 && r.Features[0].Index == 0 {
		numbering, first = data.FromZero, 0
	}
	x, err := r.scaleFeatures(d.X, firstIndex(numbered(d, numbering)), first)
	if err != nil {
		return nil, err
	}
	scaled := d.WithX(x, nil)
	scaled.Numbering = numbering
	if r.Target != nil && d.Target != nil && d.Target.Values != nil {
		scaled.Target = &data.Target{Name: d.Target.Name, Values: slices.Clone(d.Target.Values)}
		for i, y := range d.Target.Values {
			if scaled.Target.Values[i] = r.Target.At(y); math.IsInf(scaled.Target.Values[i], 0) {
				return nil, data.Invalid("%s: the target %v has no finite scaled value", d.Place(i), y)
			}
		}
	}
	if err := scaled.CheckFinite(); err != nil {
		return nil, data.Invalid("after scaling, %w", err)
	}
	return scaled, nil
}

// scaleFeatures scales x, whose first column has index from, into a matrix whose first column has index to.
func (r *Range) scaleFeatures(x *data.Matrix, from, to int) (*data.Matrix, error) {
	width := 0
	var moved []*Feature // those whose 0 is scaled to something else, and so gain an entry in every row
	for k := range r.Features {
		f := &r.Features[k]
		if (Mapping{f.Interval, r.To}).At(0) != 0 {
			moved = append(moved, f)
		}
		width = f.Index - to + 1
	}
	room := max(x.Stored(), x.Len()*len(moved))
	starts, index, values := make([]int, 1, x.Len()+1), make([]int32, 0, room), make([]float64, 0, room)
	add := func(f *Feature, value float64) {
		if value = (Mapping{f.Interval, r.To}).At(value); value != 0 {
			index, values = append(index, int32(f.Index-to)), append(values, value)
		}
	}
	for i := range x.Len() {
		row, pending, ahead := x.Row(i), moved, r.Features
		for k, value := range row.Values {
			if ahead = skipTo(ahead, row.Column(k)+from); len(ahead) > 0 && ahead[0].Index == row.Column(k)+from && value != 0 {
				f := &ahead[0]
				for ; len(pending) > 0 && pending[0].Index <= f.Index; pending = pending[1:] {
					if pending[0] != f {
						add(pending[0], 0)
					}
				}
				add(f, value)
			}
		}
		for _, f := range pending {
			add(f, 0)
		}
		starts = append(starts, len(values))
	}
	return data.NewSparse(width, starts, index, values)
}

// skipTo returns the features from the given index on.
func skipTo(features []Feature, index int) []Feature {
	if len(features) == 0 || features[0].Index >= index {
		return features
	}
	k := index - features[0].Index // its place if none is absent, and else beyond that
	if k >= len(features) || features[k].Index != index {
		k, _ = slices.BinarySearchFunc(features[:min(k, len(features))], index, func(f Feature, index int) int { return f.Index - index })
	}
	return features[k:]
}

// numbered returns d, with the given numbering if its columns have none.
func numbered(d *data.Set, numbering data.Numbering) *data.Set {
	if d.Numbering != data.Fixed {
		return d
	}
	d = d.WithX(d.X, nil)
	d.Numbering = numbering
	return d
}
