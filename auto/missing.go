package auto

import (
	"math"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/model"
)

// telling names the numeric columns whose missing cells go with the target, by a χ² test of the share
// of the target's variance that they explain. For classes that is Pearson's test of independence.
func telling(d *data.Set, task model.Task) (names []string) {
	const fewRows, risk = 10, 0.001
	if d.X.IsSparse() || d.CheckFinite() == nil {
		return nil
	}
	var classes []string
	var class []int
	if task == model.Classification {
		classes, class = d.Target.Classes()
	}
	missing := make([]float64, d.Len())
	for j := range d.X.Width() {
		count := 0
		for i := range missing {
			if missing[i] = 0; math.IsNaN(d.X.Row(i).At(j)) {
				missing[i], count = 1, count+1
			}
		}
		if min(count, d.Len()-count) < fewRows {
			continue
		}
		var explained float64
		if class != nil {
			explained = explainedByClass(missing, class, len(classes))
		} else {
			explained = math.Pow(stat.Correlation(missing, d.Target.Values, nil), 2)
		}
		if test := (distuv.ChiSquared{K: float64(max(1, len(classes)-1))}); explained > 0 && test.Survival(float64(d.Len())*explained) < risk {
			names = append(names, d.ColumnName(j))
		}
	}
	return names
}

// explainedByClass returns the share of the variance of x that lies between the means of the classes.
func explainedByClass(x []float64, class []int, classes int) (share float64) {
	mean, variance := stat.PopMeanVariance(x, nil)
	sums, rows := make([]float64, classes), make([]float64, classes)
	for i, c := range class {
		sums[c], rows[c] = sums[c]+x[i]-mean, rows[c]+1
	}
	for c, sum := range sums {
		share += sum * sum / rows[c]
	}
	return share / (variance * float64(len(x)))
}
