package data

import (
	"slices"
	"strings"
)

// Clocks lists the numeric columns that say when a row was taken, and in which new rows will so lie beyond these.
// They are the one that holds the Times, which comes first, and the dates other than those of birth. All of them vary.
func (s *Set) Clocks() (columns []int) {
	for j, column := range s.Columns {
		holdsTimes := len(s.Times) > 0 && s.X.Row(0).At(j) == s.Times[0] && slices.Equal(s.X.Column(j), s.Times)
		if !holdsTimes && (column.Kind != Date || isBirth(column.Name)) {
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

func isBirth(name string) bool {
	name = FoldName(name)
	return strings.Contains(name, "birth") || strings.HasSuffix(name, "born") || strings.HasSuffix(name, "dob")
}
