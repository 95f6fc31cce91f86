package data

import "strings"

// CopyRow returns a set of row i alone, which keeps none of the other rows' memory alive.
// It has the row's inputs and ID, and no target or weight.
func (s *Set) CopyRow(i int) *Set {
	one := &struct { // in one allocation, since streams call this for most rows
		set    Set
		x      Matrix
		starts [2]int
		id     [1]int
	}{id: [1]int{s.ID(i)}}
	row := s.X.Row(i).CopyInto(Vector{})
	one.x = Matrix{rows: 1, columns: s.X.Width(), values: row.Values, index: row.Index}
	if s.X.IsSparse() {
		one.starts[1], one.x.starts = len(row.Values), one.starts[:]
	}
	one.set = Set{X: &one.x, Columns: s.Columns, Numbering: s.Numbering, Prepared: s.Prepared, IDs: one.id[:], Header: s.Header}
	for _, column := range s.Text {
		one.set.Text = append(one.set.Text, TextColumn{column.Name, []string{strings.Clone(column.Values[i])}})
	}
	return &one.set
}

// Concat returns the rows of several sets with the same columns, at least one,
// in new memory. It keeps their inputs and IDs, and the targets and weights if the first has them.
// The result is sparse unless all are dense and equally wide.
func Concat(sets ...*Set) *Set {
	first := sets[0]
	all := &Set{X: concatMatrices(sets), Columns: first.Columns, Numbering: first.Numbering, Prepared: first.Prepared, Header: first.Header}
	for _, column := range first.Text {
		all.Text = append(all.Text, TextColumn{Name: column.Name})
	}
	if first.Target != nil {
		all.Target = &Target{Name: first.Target.Name}
	}
	for _, s := range sets {
		for k := range all.Text {
			all.Text[k].Values = append(all.Text[k].Values, s.Text[k].Values...)
		}
		if t := all.Target; t != nil {
			t.Values, t.Labels = append(t.Values, s.Target.Values...), append(t.Labels, s.Target.Labels...)
		}
		for i := range s.Len() {
			if all.IDs = append(all.IDs, s.ID(i)); first.Weights != nil {
				all.Weights = append(all.Weights, s.Weight(i))
			}
		}
	}
	return all
}

// Trimmed returns numbered rows at the width that they use themselves, and not that of the batch that they came in.
func (s *Set) Trimmed() *Set {
	if s.Numbering == Fixed || !s.X.IsSparse() {
		return s
	}
	x := *s.X
	x.columns = min(1, x.columns)
	for i := range x.rows {
		x.columns = max(x.columns, x.Row(i).Reach())
	}
	return s.WithX(&x, nil)
}

func concatMatrices(sets []*Set) *Matrix {
	m, stored := &Matrix{}, 0
	for _, s := range sets {
		if s.X.IsSparse() || s.X.Width() != sets[0].X.Width() {
			m.starts = []int{0}
		}
		m.rows, m.columns, stored = m.rows+s.Len(), max(m.columns, s.X.Width()), stored+s.X.Stored()
	}
	m.values = make([]float64, 0, stored)
	for _, s := range sets {
		for i := range s.Len() {
			row := s.X.Row(i)
			if m.values = append(m.values, row.Values...); !m.IsSparse() {
				continue
			}
			for k := range row.Values {
				m.index = append(m.index, int32(row.Column(k)))
			}
			m.starts = append(m.starts, len(m.values))
		}
	}
	return m
}
