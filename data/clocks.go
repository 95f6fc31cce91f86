package data

import (
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
)

// Clocks lists the numeric columns that say when a row was taken, and in which new rows will so lie beyond these.
// They are the one that holds the Times, which comes first, and the dates other than those of birth. All of them vary, and few of their cells are missing.
func (s *Set) Clocks() (columns []int) {
	for j, column := range s.Columns {
		holdsTimes := len(s.Times) > 0 && s.X.Row(0).At(j) == s.Times[0] && slices.Equal(s.X.Column(j), s.Times)
		if !holdsTimes && (column.Kind != Date || isBirth(column.Name) || s.oftenLacks(j)) {
			continue
		}
		switch _, variance := s.X.Select([]int{j}).Moments(s.Weights); {
		case variance[0] > 0 && holdsTimes:
			columns = slices.Insert(columns, 0, j)
		case variance[0] > 0:
			columns = append(columns, j)
		}
	}
	return columns
}

// oftenLacks reports a column that is missing in over a fifth of the rows, as the date of a cancellation is.
func (s *Set) oftenLacks(j int) bool { return 5*floats.Count(math.IsNaN, s.X.Column(j)) > s.Len() }

func isBirth(name string) bool {
	name = FoldName(name)
	return strings.Contains(name, "birth") || strings.HasSuffix(name, "born") || strings.HasSuffix(name, "dob")
}
