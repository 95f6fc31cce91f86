package records

import (
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/multiclass"
)

// OfPrediction has a column for each output that p holds, for a target of the given kind.
func OfPrediction(p *model.Prediction, target data.Kind, classScores bool) List {
	r := List{Rows: p.Rows}
	addTargets := func(name string, values []float64) {
		if values != nil {
			r.AddOfKind(target, name, func(i int) float64 { return values[i] })
		}
	}
	if p.Class != nil {
		r.AddText("prediction", p.Label)
	}
	if p.Targets != nil {
		r.AddValues(p.Value, "prediction_", p.Targets...)
	} else {
		addTargets("prediction", p.Value)
	}
	r.AddValues(p.Score, "", "score")
	r.AddValues(p.Probabilities, "p_", p.Classes...)
	r.AddValues(p.SD, "", "sd")
	r.AddValues(p.FunctionSD, "", "sd_function")
	addTargets("lower", p.Lower)
	addTargets("upper", p.Upper)
	r.AddValues(p.LogDensity, "", "log_density")
	if p.Novel != nil {
		r.AddNumbers("novel", func(i int) float64 {
			if p.Novel[i] {
				return 1
			}
			return 0
		})
	}
	if classScores {
		r.AddValues(p.ClassScores, "score_", p.Classes...)
	}
	if p.Pairwise != nil {
		first := len(r.Columns)
		r.AddValues(p.Pairwise, "", pairNames(p.Classes)...)
		numeric := !slices.ContainsFunc(p.Classes, func(class string) bool { return !isNumber(class) })
		for j := first; j < len(r.Columns); j++ {
			r.Columns[j].numericName = numeric
		}
	}
	return r
}

func pairNames(classes []string) []string {
	var names []string
	for _, pair := range multiclass.Pairs(len(classes)) {
		names = append(names, classes[pair[0]]+"_vs_"+classes[pair[1]])
	}
	return names
}

// OfText has the given columns.
func OfText(columns []data.TextColumn) List {
	var r List
	for _, c := range columns {
		r.Rows = len(c.Values)
		r.AddText(c.Name, func(i int) string { return c.Values[i] })
	}
	return r
}
