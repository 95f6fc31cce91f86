package data

import (
	"slices"
	"strings"
)

// CopyRow returns a set of row i alone, which keeps none of the other rows' memory alive.
// It has the row's inputs and ID, and no target or weight. It overwrites old, an earlier result, unless that is nil.
func (s *Set) CopyRow(i int, old *Set) *Set {
	if old == nil {
		old = &Set{X: new(Matrix)}
	}
	x, starts := old.X, old.X.starts[:0]
	row := s.X.Row(i).CopyInto(Vector{x.values, x.index})
	if *x = (Matrix{rows: 1, columns: s.X.Width(), values: row.Values, index: row.Index}); s.X.IsSparse() {
		starts = append(starts, 0, len(row.Values))
		x.starts = starts
	}
	*old = Set{X: x, Columns: s.Columns, Numbering: s.Numbering, Prepared: s.Prepared, IDs: append(old.IDs[:0], s.ID(i)), Header: s.Header, Missing: s.Missing}
	for _, column := range s.Text {
		old.Text = append(old.Text, TextColumn{column.Name, []string{strings.Clone(column.Values[i])}})
	}
	return old
}

// Concat returns the rows of several sets with the same columns in new memory, or nil for no sets. It keeps
// what all of them have, and lines only of one source. The result is sparse unless all are dense and equally wide.
func Concat(sets ...*Set) *Set {
	if len(sets) == 0 {
		return nil
	}
	first := sets[0]
	all := &Set{
		X: concatMatrices(sets), Columns: first.Columns, Numbering: first.Numbering, Prepared: first.Prepared, Header: first.Header, Missing: first.Missing,
		Variances: concat(sets, func(s *Set) []float64 { return s.Variances }),
		Groups:    concat(sets, func(s *Set) []string { return s.Groups }),
		Times:     concat(sets, func(s *Set) []float64 { return s.Times }),
	}
	all.IDs = make([]int, 0, all.Len())
	weighted := slices.ContainsFunc(sets, func(s *Set) bool { return s.Weights != nil })
	for _, s := range sets {
		for i := range s.Len() {
			if all.IDs = append(all.IDs, s.ID(i)); weighted {
				all.Weights = append(all.Weights, s.Weight(i))
			}
		}
	}
	if !slices.ContainsFunc(sets, func(s *Set) bool { return s.Source != first.Source }) {
		all.Source, all.Lines = first.Source, concat(sets, func(s *Set) []int { return s.Lines })
	}
	for k, column := range first.Text {
		all.Text = append(all.Text, TextColumn{column.Name, concat(sets, func(s *Set) []string { return s.Text[k].Values })})
	}
	if t := first.Target; t != nil {
		all.Target = &Target{Name: t.Name, Kind: t.Kind}
		all.Target.Values = concat(sets, func(s *Set) []float64 { return s.Target.Values })
		all.Target.Labels = concat(sets, func(s *Set) []string { return s.Target.Labels })
		for k, more := range t.More {
			all.Target.More = append(all.Target.More, Target{Name: more.Name, Values: concat(sets, func(s *Set) []float64 { return s.Target.More[k].Values })})
		}
	}
	return all
}

// concat joins one part of each set. It is nil if a set that has rows lacks that part.
func concat[T any](sets []*Set, part func(*Set) []T) []T {
	parts := make([][]T, len(sets))
	for k, s := range sets {
		if parts[k] = part(s); len(parts[k]) < s.Len() {
			return nil
		}
	}
	return slices.Concat(parts...)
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

// Widened returns the same rows with further columns of zeros, up to a width.
func (m *Matrix) Widened(width int) *Matrix {
	if width <= m.columns {
		return m
	}
	if !m.IsSparse() {
		return m.Select(Positions[int](0, width))
	}
	wide := *m
	wide.columns = width
	return &wide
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
