package metrics

import (
	"slices"
	"strconv"
	"strings"

	"github.com/kernfit/kernfit/data"
)

// TrueClasses returns the model's classes followed by those of t that the
// model never saw, and the position in that list of each row's target, or −1
// for a missing one. A label that no class spells exactly belongs to the one
// class, if there is just one, that is the same number or the same word in
// another letter case: +1 is 1.0, and TRUE is true.
func TrueClasses(known []string, t *data.Target) (classes []string, class []int) {
	const ambiguous = -1
	exact, loose := make(map[string]int, len(known)), make(map[string]int, len(known))
	for k, name := range known {
		exact[name] = k
		if _, taken := loose[looseName(name)]; taken {
			k = ambiguous
		}
		loose[looseName(name)] = k
	}
	classes = slices.Clone(known)
	names, class := t.Classes()
	position := make([]int, len(names))
	for j, name := range names {
		k, found := exact[name]
		if !found {
			k, found = loose[looseName(name)]
		}
		if !found || k == ambiguous {
			k, classes = len(classes), append(classes, name)
		}
		position[j] = k
	}
	for i, j := range class {
		if j >= 0 {
			class[i] = position[j]
		}
	}
	return classes, class
}

func looseName(label string) string {
	if x, err := strconv.ParseFloat(label, 64); err == nil {
		return data.NumberLabel(x)
	}
	return strings.ToLower(label)
}

// Positive returns which of two sorted classes is the one sought, given their numbers of rows. It is the later
// one where the names say so, as in 0 and 1 or no and yes, and otherwise unless the earlier is clearly rarer.
func Positive(classes []string, rows []float64) int {
	const clearly = 1.5
	_, err := strconv.ParseFloat(classes[1], 64)
	says := err == nil || slices.Contains([]string{"true", "yes", "y", "positive", "pos"}, strings.ToLower(classes[1]))
	if !says && rows[0] > 0 && clearly*rows[0] < rows[1] {
		return 0
	}
	return 1
}

// overClasses returns f of the [Positive] one of two classes, and otherwise the mean of f where it is defined.
func (s *sample) overClasses(f func(k int) float64) float64 {
	if len(s.p.Classes) == 2 {
		return f(Positive(s.p.Classes, s.confusion.actual))
	}
	return definedMean(len(s.confusion.Classes), f)
}

// definedMean returns the mean of those of f(0) to f(n−1) that are finite.
func definedMean(n int, f func(k int) float64) float64 {
	var sum, count float64
	for k := range n {
		if x := ifFinite(f(k)); x != nil {
			sum, count = sum+*x, count+1
		}
	}
	return sum / count
}
