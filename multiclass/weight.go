package multiclass

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/data"
)

// A Weight multiplies the weight of each row by a factor for its class.
type Weight struct {
	// Balanced gives every class the same total weight.
	Balanced bool `json:"balanced,omitempty"`
	// Of holds further factors, by class name.
	Of map[string]float64 `json:"of,omitempty"`
}

// Rows returns the weight of each row of d, given the results of [Classes].
// Of may also name the classes in others, which d lacks if it is one fold of more rows.
func (w Weight) Rows(d *data.Set, classes []string, class []int, others []string) ([]float64, error) {
	factors := slices.Repeat([]float64{1}, len(classes))
	if w.Balanced {
		totals, all := make([]float64, len(factors)), 0.0
		for i, c := range class {
			totals[c], all = totals[c]+d.Weight(i), all+d.Weight(i)
		}
		for c := range factors {
			factors[c] = all / (float64(len(factors)) * totals[c])
		}
	}
	for _, name := range slices.Sorted(maps.Keys(w.Of)) {
		factor, c := w.Of[name], slices.Index(classes, name)
		switch {
		case !(factor > 0) || math.IsInf(factor, 1):
			return nil, data.Invalid("class_weight: the weight of %s is %v; it must be a finite number above 0", name, factor)
		case c >= 0:
			factors[c] *= factor
		case !slices.Contains(others, name):
			return nil, data.Invalid("class_weight: no row has the class %s; the classes are %s", name, strings.Join(classes[:min(20, len(classes))], ", "))
		}
	}
	weights := make([]float64, len(class))
	for i, c := range class {
		weights[i] = d.Weight(i) * factors[c]
	}
	return weights, nil
}
