package data

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
)

// A Target holds one number or one label per row. A classifier takes either.
type Target struct {
	Name string `json:"name,omitempty"`
	// Values is set when the target is numeric. NaN is a missing target.
	Values []float64 `json:"values,omitempty"`
	// Kind is Date where the Values are days.
	Kind Kind `json:"kind,omitempty"`
	// Labels is set otherwise. The empty string is a missing target.
	Labels []string `json:"labels,omitempty"`
	// More holds further targets, for a model that predicts several numbers
	// at once. All are then numeric, and a row that lacks one is missing.
	More []Target `json:"more,omitempty"`
}

// All returns the first target and those in More, each on its own.
func (t *Target) All() []Target {
	return append([]Target{{Name: t.Name, Values: t.Values, Labels: t.Labels}}, t.More...)
}

// Names returns the name of each of several targets, or its number from 1 where it has none. It is nil for one target.
func (t *Target) Names() (names []string) {
	if len(t.More) == 0 {
		return nil
	}
	for k, one := range t.All() {
		names = append(names, cmp.Or(one.Name, strconv.Itoa(k+1)))
	}
	return names
}

func (t *Target) subset(rows []int) *Target {
	subset := &Target{Name: t.Name, Kind: t.Kind, Values: pick(t.Values, rows), Labels: pick(t.Labels, rows)}
	for _, more := range t.More {
		subset.More = append(subset.More, *more.subset(rows))
	}
	return subset
}

// Len returns the number of rows.
func (t *Target) Len() int { return max(len(t.Values), len(t.Labels)) }

// Missing reports whether row i has no target.
func (t *Target) Missing(i int) bool {
	if t.Labels != nil {
		return t.Labels[i] == ""
	}
	for k := range t.More {
		if t.More[k].Missing(i) {
			return true
		}
	}
	return math.IsNaN(t.Values[i])
}

// VariesBelow reports whether the numbers differ, though all are nearer to 0 than least. Their variance, which may underflow, would not tell.
func (t *Target) VariesBelow(least float64) bool {
	return !slices.ContainsFunc(t.Values, func(y float64) bool { return math.Abs(y) >= least }) &&
		slices.ContainsFunc(t.Values, func(y float64) bool { return y != t.Values[0] })
}

// Label returns the target of row i as a class name.
func (t *Target) Label(i int) string {
	if t.Labels != nil {
		return t.Labels[i]
	}
	return NumberLabel(t.Values[i])
}

// NumberLabel returns the name of the class that a number stands for, so that +1, 1 and 1.0 are one class.
func NumberLabel(x float64) string {
	if x == math.Trunc(x) && math.Abs(x) < 1<<62 {
		return strconv.FormatInt(int64(x), 10)
	}
	return strconv.FormatFloat(x, 'g', -1, 64)
}

// Classes returns the distinct labels in sorted order, numerically where all
// are numbers, and the position in that list of each row's label, or −1 for a missing one.
func (t *Target) Classes() (names []string, class []int) {
	if t.Labels != nil {
		return number(t, t.Labels, SortClasses)
	}
	values, class := number(t, t.Values, slices.Sort[[]float64])
	for _, x := range values {
		names = append(names, NumberLabel(x))
	}
	return names, class
}

func number[T comparable](t *Target, cells []T, sort func([]T)) (distinct []T, class []int) {
	position := map[T]int{}
	for i, cell := range cells {
		if _, known := position[cell]; !known && !t.Missing(i) {
			position[cell] = 0
		}
	}
	distinct = slices.Collect(maps.Keys(position))
	sort(distinct)
	for k, cell := range distinct {
		position[cell] = k + 1
	}
	class = make([]int, len(cells))
	for i, cell := range cells {
		class[i] = position[cell] - 1
	}
	return distinct, class
}

// SortClasses sorts class names: numerically where all are numbers, and otherwise by their bytes.
func SortClasses(names []string) {
	slices.Sort(names)
	value := make(map[string]float64, len(names))
	for _, name := range names {
		x, err := strconv.ParseFloat(name, 64)
		if err != nil {
			return
		}
		value[name] = x
	}
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(value[a], value[b]) })
}
