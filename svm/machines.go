package svm

import (
	"math"
	"slices"

	"github.com/kernfit/kernfit/data"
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

// assemble gathers the machines' support rows into one expansion. It orders
// them by class, so that a pair's coefficients lie in two short stretches.
func (r *run) assemble(results []result) (Machines, error) {
	m := Machines{Settings: r.settings, Rows: r.Len(), Expansion: &model.Expansion{Kernel: r.kernel, Tolerance: math.Inf(1)}}
	column, stored := make([]int32, r.Len()), 0
	for _, res := range results {
		for _, i := range res.Rows {
			column[i] = 1
		}
		stored += len(res.Rows)
	}
	order := slices.Concat(r.members...)
	if order == nil {
		order = data.Positions[int32](0, r.Len())
	}
	var support []int
	for _, i := range order {
		if column[i] != 0 {
			column[i], support = int32(len(support)), append(support, int(i))
		}
	}
	for _, list := range []*[]float64{&m.Expansion.Bias, &m.Objectives, &m.Gaps, &m.Widths} {
		*list = make([]float64, 0, len(results))
	}
	starts, index, values := make([]int, 1, len(results)+1), make([]int32, 0, stored), make([]float64, 0, stored)
	for _, res := range results {
		index, values = appendInOrder(index, values, res, column)
		starts = append(starts, len(values))
		m.Expansion.Bias, m.Expansion.Tolerance = append(m.Expansion.Bias, res.Reading.Bias), min(m.Expansion.Tolerance, res.Tolerance)
		m.Objectives, m.Gaps = append(m.Objectives, res.Reading.Objective), append(m.Gaps, res.Reading.Gap)
		m.Steps, m.Widths = append(m.Steps, res.Steps), append(m.Widths, res.Reading.Width)
	}
	var err error
	m.Expansion.Rows = model.SupportRows(r.Set, support, r.kernel)
	m.Expansion.Coefficients, err = data.NewSparse(len(support), starts, index, values)
	return m, err
}

// appendInOrder adds a machine's coefficients by ascending column. They come in
// two ascending stretches, which overlap for one class against the rest.
func appendInOrder(index []int32, values []float64, res result, column []int32) ([]int32, []float64) {
	second := min(1, len(res.Rows))
	for second < len(res.Rows) && column[res.Rows[second]] > column[res.Rows[second-1]] {
		second++
	}
	for a, b := 0, second; a < second || b < len(res.Rows); {
		next := &a
		if a == second || (b < len(res.Rows) && column[res.Rows[b]] < column[res.Rows[a]]) {
			next = &b
		}
		index, values = append(index, column[res.Rows[*next]]), append(values, res.Coefficients[*next])
		*next++
	}
	return index, values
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
