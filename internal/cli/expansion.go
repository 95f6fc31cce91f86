package cli

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/records"
	"github.com/kernfit/kernfit/internal/words"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/multiclass"
	"github.com/kernfit/kernfit/spec"
	"github.com/kernfit/kernfit/svm"
)

// An entry is a value in the row of one machine, which is one output of an expansion.
type entry struct {
	machine, column int
	value           float64
}

// biasColumn stands in an entry for the constant term.
const biasColumn = -1

// entries lists a matrix by rows: all of each, or its top values by size. Zeros are kept only if asked for.
func entries(matrix *data.Matrix, top int, zeros bool) []entry {
	var all []entry
	for k := range matrix.Len() {
		var list []entry
		row := matrix.Row(k)
		for n, value := range row.Values {
			if value != 0 || zeros {
				list = append(list, entry{k, row.Column(n), value})
			}
		}
		if top > 0 {
			slices.SortStableFunc(list, func(a, b entry) int { return cmp.Compare(math.Abs(b.value), math.Abs(a.value)) })
			list = list[:min(top, len(list))]
		}
		all = append(all, list...)
	}
	return all
}

// machineRecords starts the records of list with each entry's machine, where there are several.
func machineRecords(m model.Expander, list []entry) records.List {
	r := records.List{Rows: len(list)}
	if m.Support().Outputs() == 1 {
		return r
	}
	names := machineNames(m)
	r.AddText("machine", func(i int) string { return names[list[i].machine] })
	return r
}

// machineNames names the outputs of an expansion. A machine's score is positive for the first class in its name.
func machineNames(m model.Model) (names []string) {
	summary := m.Summary()
	switch machines, ok := m.(*svm.Classifier); {
	case summary.Classes == nil:
		return summary.Input.Targets
	case !ok:
		return summary.Classes
	case machines.OneVsRest:
		for _, class := range summary.Classes {
			names = append(names, class+"_vs_rest")
		}
	default:
		for _, pair := range multiclass.Pairs(len(summary.Classes)) {
			names = append(names, summary.Classes[pair[1]]+"_vs_"+summary.Classes[pair[0]])
		}
	}
	return names
}

// supportRecords has a row for each coefficient that is not zero.
func supportRecords(m model.Expander, top int) records.List {
	rows, list := m.Support().Rows, entries(m.Support().Coefficients, top, false)
	r := machineRecords(m, list)
	r.AddNumbers("row", func(i int) float64 { return float64(rows.ID(list[i].column) + 1) })
	if rows.Target != nil && m.Estimator().Task() != model.Regression {
		r.AddText("class", func(i int) string { return rows.Target.Label(list[i].column) })
	}
	r.AddNumbers("coefficient", func(i int) float64 { return list[i].value })

	var inputs records.List
	if rows.X.IsSparse() {
		inputs.AddText("values", func(i int) string { return sparseText(rows, list[i].column) })
	} else {
		for j := range rows.X.Width() {
			inputs.AddNumbers(rows.ColumnName(j), func(i int) float64 { return rows.X.Row(list[i].column).Values[j] })
		}
	}
	r.Columns = append(r.Columns, r.Distinct(inputs)...)
	return r
}

func sparseText(rows *data.Set, i int) string {
	row := rows.X.Row(i)
	pairs := make([]string, len(row.Values))
	for k, value := range row.Values {
		pairs[k] = rows.ColumnName(row.Column(k)) + ":" + words.Exact(value)
	}
	return strings.Join(pairs, " ")
}

// weightRecords ends the weights of each machine with its bias.
func weightRecords(m model.Expander, top int) (records.List, error) {
	e := m.Support()
	weights, biases, err := e.LinearWeights()
	if err != nil {
		return records.List{}, err
	}
	if weights == nil {
		return records.List{}, data.Invalid("only kernel=linear gives columns a weight, and this model has %s", spec.FormatKernel(e.Kernel))
	}
	list := entries(weights, top, !e.Rows.X.IsSparse())
	for k, bias := range biases {
		list = append(list, entry{k, biasColumn, bias})
	}
	slices.SortStableFunc(list, func(a, b entry) int { return cmp.Compare(a.machine, b.machine) })
	r := machineRecords(m, list)
	r.AddText("input", func(i int) string { return list[i].name(e.Rows) })
	r.AddNumbers("weight", func(i int) float64 { return list[i].value })
	return r, nil
}

// posteriorWeightRecords gives each weight its standard deviation. The intercept comes last.
func posteriorWeightRecords(ctx context.Context, m *gp.LinearRegressor, top int) (records.List, error) {
	covariance, err := m.WeightCovariance(ctx)
	if err != nil {
		return records.List{}, err
	}
	weights, err := data.NewDense(1, len(m.Weights), m.Weights)
	if err != nil {
		return records.List{}, err
	}
	list := append(entries(weights, top, true), entry{0, biasColumn, m.Intercept()})
	r, columns := records.List{Rows: len(list)}, &data.Set{Numbering: m.Input.Numbering}
	if m.Settings.Basis == nil && len(m.Input.Columns) == len(m.Weights) {
		columns.Columns = m.Input.Columns
	}
	r.AddText("input", func(i int) string { return list[i].name(columns) })
	r.AddNumbers("weight", func(i int) float64 { return list[i].value })
	r.AddNumbers("sd", func(i int) float64 {
		if j := list[i].column; j != biasColumn {
			return math.Sqrt(covariance.At(j, j))
		}
		centre := mat.NewVecDense(len(m.Centre), m.Centre)
		return math.Sqrt(m.LevelVariance + mat.Inner(centre, covariance, centre))
	})
	return r, nil
}

func (e entry) name(columns *data.Set) string {
	if e.column == biasColumn {
		return "(bias)"
	}
	return columns.ColumnName(e.column)
}
