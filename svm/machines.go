package svm

import (
	"math"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/qp"
)

// Machines is what all fitted SVMs have: one or more scoring functions over
// shared support rows, and the solver's report on each.
type Machines struct {
	// Settings is the estimator with nothing left out.
	Settings model.Estimator `json:"settings"`
	// Expansion has an output per machine. A classifier's support rows keep their targets.
	Expansion *model.Expansion `json:"expansion"`
	// Rows is the number of training rows. It is 0 in an imported model, which has no report either.
	Rows int `json:"rows"`
	// Objectives, Gaps and Steps have each machine's dual objective, duality gap and number of SMO steps.
	Objectives []float64 `json:"objectives"`
	Gaps       []float64 `json:"gaps"`
	Steps      []int     `json:"steps"`
	// Widths has a regression's ε, a ball's squared radius, and for a ν-classifier one over the C that gives the same machine.
	Widths []float64 `json:"widths"`
}

// machinesOf takes one of this package's models, which may be a nil pointer.
func machinesOf(m model.Model) *Machines { return m.(interface{ machines() *Machines }).machines() }

// Estimator implements [model.Model].
func (m *Machines) Estimator() model.Estimator { return m.Settings }

// Summary implements [model.Model].
func (m *Machines) Summary() model.Summary {
	optimum := &model.Optimum{Converged: true}
	for k, objective := range m.Objectives {
		optimum.Objective += objective
		optimum.DualityGap += m.Gaps[k]
		optimum.Steps += m.Steps[k]
	}
	if m.Rows == 0 {
		optimum = nil
	}
	rows := m.Expansion.Rows
	return model.Summary{Rows: m.Rows, Input: rows.Schema(), SupportVectors: rows.Len(), Optimum: optimum}
}

// Support returns the support rows, their coefficients and the kernel.
func (m *Machines) Support() *model.Expansion { return m.Expansion }

func (m *Machines) check(machines int) error {
	if m.Settings == nil || m.Expansion == nil || m.Expansion.Outputs() != machines ||
		len(m.Objectives) != machines || len(m.Gaps) != machines || len(m.Steps) != machines || len(m.Widths) != machines {
		return data.Invalid("this SVM needs its settings, and an output and a report for each of %d machines", machines)
	}
	return nil
}

// assemble gathers the machines' support rows into one expansion.
func (r *run) assemble(results []result) (Machines, error) {
	n := len(results)
	e := &model.Expansion{Kernel: r.kernel, Bias: make([]float64, n), Tolerance: math.Inf(1)}
	m := Machines{
		Settings: r.settings, Rows: r.Len(), Expansion: e,
		Objectives: make([]float64, n), Gaps: make([]float64, n), Steps: make([]int, n), Widths: make([]float64, n),
	}
	starts := make([]int, n+1)
	for k := range results {
		res := &results[k]
		starts[k+1], e.Bias[k], e.Tolerance = starts[k]+len(res.Rows), res.Reading.Bias, min(e.Tolerance, res.Tolerance)
		m.Objectives[k], m.Gaps[k], m.Steps[k], m.Widths[k] = res.Reading.Objective, res.Reading.Gap, res.Steps, res.Reading.Width
	}
	support, column := r.support(results)
	index, values := make([]int32, starts[n]), make([]float64, starts[n])
	par.Ranges(n, par.Grain(starts[n]/n), func(from, to int) {
		for k := from; k < to; k++ {
			results[k].writeInOrder(index[starts[k]:], values[starts[k]:], column)
		}
	})
	var err error
	e.Rows = model.SupportView(r.Set, support, r.kernel)
	e.Coefficients, err = data.NewSparse(len(support), starts, index, values)
	return m, err
}

// support lists the rows that any machine uses, and gives each its place in that list.
// It orders them by class, so that a pair's coefficients lie in two short stretches.
func (r *run) support(results []result) (support []int, column []int32) {
	column = make([]int32, r.Len())
	for k := range results {
		for _, i := range results[k].Rows {
			column[i] = 1
		}
	}
	order := slices.Concat(r.members...)
	if order == nil {
		order = data.Positions[int32](0, r.Len())
	}
	for _, i := range order {
		if column[i] != 0 {
			column[i], support = int32(len(support)), append(support, int(i))
		}
	}
	return support, column
}

// writeInOrder writes a machine's coefficients by ascending column. They come in
// two ascending stretches, which overlap for one class against the rest.
func (res *result) writeInOrder(index []int32, values []float64, column []int32) {
	second := min(1, len(res.Rows))
	for second < len(res.Rows) && column[res.Rows[second]] > column[res.Rows[second-1]] {
		second++
	}
	for k, a, b := 0, 0, second; k < len(res.Rows); k++ {
		next := a
		if a == second || (b < len(res.Rows) && column[res.Rows[b]] < column[res.Rows[a]]) {
			next, b = b, b+1
		} else {
			a++
		}
		index[k], values[k] = column[res.Rows[next]], res.Coefficients[next]
	}
}

// starter returns a function that starts each of t's problems from m's
// coefficients, or nil if m is nil or has other machines.
func (m *Machines) starter(t *training) func(k int, p *qp.Problem) {
	if m == nil || m.Expansion.Outputs() != max(1, len(t.pairs)) {
		return nil
	}
	return func(k int, p *qp.Problem) {
		byID, row := map[int]float64{}, m.Expansion.Coefficients.Row(k)
		for at, c := range row.Values {
			byID[m.Expansion.Rows.ID(row.Column(at))] = c
		}
		p.Start = make([]float64, len(p.Target))
		for v := range p.Start {
			if c := byID[t.ID(int(p.Rows[v%len(p.Rows)]))]; (c > 0 && p.Upper[v] > 0) || (c < 0 && p.Lower[v] < 0) {
				p.Start[v] = c
			}
		}
	}
}
