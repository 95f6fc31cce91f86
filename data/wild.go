package data

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

const (
	// A wild value is at least leastGap times as far from the middle as any of the others.
	// Where those have a heavy tail it must be farther still, but mostGap times is always enough.
	leastGap, mostGap = 10, 1000
	// chanceGap is in units of the tail's own steps. A Pareto tail of any index exceeds it in one sample of 5,000.
	chanceGap = 10
	// The weight of a tail is measured on so many values.
	shortTail, longTail = 6, 30
)

// Wild returns the rows whose numbers an empty gap parts from all the others, as it does a slip or a code
// such as −9999 for "unknown". They are at most a twentieth of the rows, or a third if they all hold one value
// other than 0. A heavy tail, as of incomes or counts, thins out without such a gap, and is not wild.
// No value may be missing.
func (t *Target) Wild() (rows []int) {
	if len(t.Values) < 3 || isCompact(t.Values) {
		return nil
	}
	values := slices.Compact(slices.Sorted(slices.Values(t.Values)))
	middle := values[len(values)/2]
	distances := make([]float64, len(values))
	for k, y := range values {
		distances[k] = math.Abs(y - middle)
	}
	slices.Sort(distances)
	few := max(2, len(t.Values)/20)
	for k := max(2, len(values)-few, len(values)/2+1); k < len(values); k++ {
		if !isGap(distances[1:k], distances[k]) || OnlyRounding(distances[k-1], middle) {
			continue
		}
		rows = slices.DeleteFunc(Positions[int](0, len(t.Values)), func(i int) bool { return math.Abs(t.Values[i]-middle) < distances[k] })
		isCode := k == len(values)-1 && t.Values[rows[0]] != 0
		if 3*len(rows) <= len(t.Values) && (len(rows) <= few || isCode) {
			return rows
		}
	}
	return nil
}

// isCompact clears most targets without sorting them: none is leastGap times as far out as a sample's nearer quartile.
func isCompact(values []float64) bool {
	sample := pick(values, Spaced(len(values), 256))
	slices.Sort(sample)
	low, middle, high := sample[len(sample)/4], sample[len(sample)/2], sample[len(sample)*3/4]
	reach := leastGap * min(middle-low, high-middle)
	return !slices.ContainsFunc(values, func(y float64) bool { return math.Abs(y-middle) > reach })
}

// isGap reports whether a distance is too large to continue the tail of the given ones, which are positive and ascend.
func isGap(distances []float64, next float64) bool {
	gap := next / distances[len(distances)-1]
	switch {
	case len(distances) < shortTail:
		return gap >= leastGap*leastGap
	case gap < leastGap || gap >= mostGap:
		return gap >= mostGap
	}
	tail, step := distances[len(distances)-min(longTail, max(shortTail, len(distances)/4)):], 0.0
	for _, x := range tail[1:] { // Hill's estimate
		step += math.Log(x/tail[0]) / float64(len(tail)-1)
	}
	return math.Log(gap) > chanceGap*step
}

// Wild returns those [Target.Wild] rows of t, one of the set's targets, that no 0/1 column accounts for, as one for a shop being
// closed does for its sales of 0. Such a column has a value that no tame row has, in several wild rows or in one whose target is 0.
func (s *Set) Wild(t *Target) []int {
	rows := t.Wild()
	if rows == nil || s.X.IsSparse() && s.Columns == nil {
		return rows
	}
	graded, tameOnes, wildOnes := make([]bool, s.X.Width()), make([]int, s.X.Width()), make([]int, s.X.Width())
	for i := range s.Len() {
		row, ones := s.X.Row(i), tameOnes
		if _, wild := slices.BinarySearch(rows, i); wild {
			ones = wildOnes
		}
		for k, x := range row.Values {
			if j := row.Column(k); x == 1 {
				ones[j]++
			} else if x != 0 {
				graded[j] = true
			}
		}
	}
	wild := len(rows)
	rows = slices.DeleteFunc(rows, func(i int) bool {
		for j := range graded {
			tameAlike, wildAlike := tameOnes[j], wildOnes[j]
			if s.X.Row(i).At(j) == 0 {
				tameAlike, wildAlike = s.Len()-wild-tameAlike, wild-wildAlike
			}
			if !graded[j] && tameAlike == 0 && (wildAlike > 1 || t.Values[i] == 0) {
				return true
			}
		}
		return false
	})
	if len(rows) == 0 {
		return nil
	}
	return rows
}

// CheckTame refuses a training set with [Set.Wild] targets. It is for the fits of a mean, which one such value
// pulls anywhere, where they take settings from the data. The message tells to write those, as in "lambda".
func (s *Set) CheckTame(settings string) error {
	for _, t := range s.Target.All() {
		rows := s.Wild(&t)
		if rows == nil {
			continue
		}
		low, high := math.Inf(1), math.Inf(-1)
		for i, y := range t.Values {
			if _, wild := slices.BinarySearch(rows, i); !wild {
				low, high = min(low, y), max(high, y)
			}
		}
		others := "all the others"
		if len(rows) > 1 {
			others = fmt.Sprintf("all but %d of the others", len(rows)-1)
		}
		return Invalid("%s: %s is %s, while %s lie from %.4g to %.4g, and so wild a value would spoil the whole fit; "+
			"correct or remove it, use huber or svr, which resist such values, or write %s to fit it as it is",
			s.Place(rows[0]), cmp.Or(t.Name, "the target"), NumberLabel(t.Values[rows[0]]), others, low, high, settings)
	}
	return nil
}
