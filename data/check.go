package data

import (
	"cmp"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/internal/simd"
)

// Check reports parts of the set that disagree on the number of rows or
// columns, and weights or variances that are negative or not finite.
func (s *Set) Check() error {
	if s == nil || s.X == nil {
		return Invalid("the data has no matrix X")
	}
	n := s.Len()
	switch {
	case s.Columns != nil && len(s.Columns) != s.X.Width():
		return Invalid("there are %d column names for %d columns", len(s.Columns), s.X.Width())
	case s.Target != nil && (s.Target.Len() != n || (s.Target.Labels != nil && len(s.Target.Labels) != n)):
		return Invalid("there are %d targets for %d rows", s.Target.Len(), n)
	case s.Weights != nil && len(s.Weights) != n:
		return Invalid("there are %d weights for %d rows", len(s.Weights), n)
	case s.Variances != nil && len(s.Variances) != n:
		return Invalid("there are %d noise variances for %d rows", len(s.Variances), n)
	case s.IDs != nil && len(s.IDs) != n, s.Lines != nil && len(s.Lines) != n,
		s.Groups != nil && len(s.Groups) != n, s.Times != nil && len(s.Times) != n:
		return Invalid("IDs, Lines, Groups and Times must be nil or have an entry for each of the %d rows", n)
	}
	for _, column := range s.Text {
		if len(column.Values) != n {
			return Invalid("column %s has %d cells for %d rows", column.Name, len(column.Values), n)
		}
	}
	return cmp.Or(s.checkAmounts("weight", s.Weights), s.checkAmounts("noise variance", s.Variances), s.checkSeveralTargets())
}

func (s *Set) checkAmounts(name string, amounts []float64) error {
	for i, x := range amounts {
		if !(x >= 0) || math.IsInf(x, 1) {
			return Invalid("%s: the %s is %v; it must be finite and not negative", s.Place(i), name, x)
		}
	}
	return nil
}

func (s *Set) checkSeveralTargets() error {
	if s.Target == nil || len(s.Target.More) == 0 {
		return nil
	}
	names := s.Target.Names()
	for k, t := range s.Target.All() {
		switch {
		case t.Labels != nil:
			return Invalid("the target %s holds text; several targets must all be numbers", names[k])
		case len(t.Values) != s.Len() || len(t.More) > 0:
			return Invalid("the target %s must have a value for each of the %d rows, and no further targets of its own", names[k], s.Len())
		case slices.Index(names, names[k]) < k:
			return Invalid("the target %s is given twice", names[k])
		}
	}
	return nil
}

// CheckFinite reports the first cell that is missing or infinite.
func (s *Set) CheckFinite() error {
	if s == nil || s.X == nil {
		return s.Check()
	}
	grain := par.Grain(s.X.Stored() / max(1, s.Len()))
	return par.TryRanges(s.Len(), grain, func(from, to int) error {
		if s.X.view == nil && simd.Finite(s.X.values[s.X.start(from):s.X.start(to)]) {
			return nil
		}
		for i := from; i < to; i++ {
			row := s.X.Row(i)
			if simd.Finite(row.Values) {
				continue
			}
			for k, x := range row.Values {
				if math.IsNaN(x) || math.IsInf(x, 0) {
					return Invalid("%s, column %s: the value is %v; it must be a finite number", s.Place(i), s.ColumnName(row.Column(k)), x)
				}
			}
		}
		return nil
	})
}

// ForTraining checks the set and returns the rows that a fit learns from:
// those of positive weight. A supervised fit needs one finite target in each of
// them; an unsupervised one gets them without their target.
func (s *Set) ForTraining(supervised bool) (*Set, error) {
	s, err := s.ForAnyTargets(supervised)
	if err == nil && supervised && len(s.Target.More) > 0 {
		return nil, Invalid("there are %d targets, and this model predicts one; ridge predicts several", 1+len(s.Target.More))
	}
	return s, err
}

// ForAnyTargets is [Set.ForTraining] for a fit that also takes several targets.
func (s *Set) ForAnyTargets(supervised bool) (*Set, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	if !supervised {
		s = s.WithTarget(nil)
	}
	if s.Weights != nil {
		kept := make([]int, 0, s.Len())
		for i, w := range s.Weights {
			if w > 0 {
				kept = append(kept, i)
			}
		}
		if len(kept) == 0 && s.Len() > 0 {
			return nil, Invalid("every row has weight 0")
		}
		if len(kept) < s.Len() {
			s = s.Subset(kept)
		}
	}
	switch {
	case s.Len() == 0:
		return nil, Invalid("the data has no rows")
	case s.X.Width() == 0 && len(s.Text) == 0:
		return nil, Invalid("the data has no input columns")
	case supervised:
		return s, s.checkTarget()
	}
	return s, nil
}

func (s *Set) checkTarget() error {
	t := s.Target
	if t == nil {
		return Invalid("the data has no target, and this model needs one")
	}
	for _, t := range t.All() {
		for i := range s.Len() {
			if t.Missing(i) {
				return Invalid("%s: the target is missing or NaN", s.Place(i))
			}
			if t.Labels == nil && math.IsInf(t.Values[i], 0) {
				return Invalid("%s: the target is %v; it must be a finite number", s.Place(i), t.Values[i])
			}
		}
	}
	return nil
}
