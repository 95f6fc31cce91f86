package mercer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/gram"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/kernel"
)

const (
	// rounding is the share of the largest value that an error may have, in a value or in a sum of them.
	rounding = 1e-9
	// writtenRounding is that of a matrix that was saved with six digits.
	writtenRounding = 1e-5
	// overflowing is the size from which values may have been cut off.
	overflowing = 1e100
)

// A matrix holds a kernel's values on some rows.
type matrix struct {
	*mat.SymDense
	eval           func(i, j int) float64
	largest, slack float64
}

func (s *subject) matrix(ctx context.Context, d *data.Set) (*matrix, error) {
	n := d.Len()
	m := &matrix{SymDense: mat.NewSymDense(n, nil), slack: rounding, eval: func(i, j int) float64 { return s.kernel.Eval(d.Row(i), d.Row(j)) }}
	if _, written := s.kernel.(kernel.Precomputed); written {
		m.slack = writtenRounding
	}
	filled := linalg.NewSymmetric(n)
	at := filled.At
	basis, err := gram.NewBasis(s.kernel, d)
	if errors.Is(err, kernel.ErrFractionalDegree) {
		at, err = m.eval, nil
	} else if err == nil {
		err = basis.Fill(ctx, filled)
	}
	for i := 0; i < n && err == nil; i++ {
		for j := range i + 1 {
			m.SetSym(i, j, at(i, j))
			m.largest = max(m.largest, math.Abs(m.At(i, j)))
		}
	}
	return m, err
}

// fault returns a pair of rows whose value is not finite, or neighbours whose value depends on their order.
func (m *matrix) fault() (i, j int, fault string) {
	for i := range m.SymmetricDim() {
		for j := range i + 1 {
			if v := m.At(i, j); math.IsNaN(v) || math.IsInf(v, 0) {
				return i, j, fmt.Sprintf("is %v", v)
			}
		}
	}
	for i := 1; i < m.SymmetricDim(); i++ {
		if a, b := m.eval(i-1, i), m.eval(i, i-1); math.Abs(a-b) > 3*m.slack*m.largest {
			return i - 1, i, fmt.Sprintf("is %.6g in one order and %.6g in the other", a, b)
		}
	}
	return 0, 0, ""
}

func (m *matrix) all() []int { return data.Positions[int](0, m.SymmetricDim()) }

// extremes returns the least and the largest eigenvalue among some rows. It
// returns the vector of the least if that is below 0 by more than rounding.
func (m *matrix) extremes(members []int) (least, most float64, vector []float64) {
	var (
		part    mat.SymDense
		eigen   mat.EigenSym
		vectors mat.Dense
	)
	if part.SubsetSym(m.SymDense, members); !eigen.Factorize(&part, false) {
		return math.NaN(), math.NaN(), nil
	}
	values := eigen.Values(nil)
	least, most = values[0], values[len(values)-1]
	if least < -m.slack*m.largest*float64(len(members)) && eigen.Factorize(&part, true) {
		eigen.VectorsTo(&vectors)
		vector = mat.Col(nil, 0, &vectors)
	}
	return least, most, vector
}

// witness finds few rows that have a negative eigenvalue by themselves, given the least of
// the whole and its vector. It returns nil unless the kernel's own Eval bears that out.
func (m *matrix) witness(least float64, vector []float64) ([]int, *Witness) {
	if vector == nil {
		return nil, nil
	}
	// Rows are dropped, the least involved first, in ever smaller groups.
	members := slices.SortedStableFunc(slices.Values(m.all()), func(a, b int) int { return cmp.Compare(math.Abs(vector[b]), math.Abs(vector[a])) })
	const affordable = 64 // rows, for trying to drop each
	const kept = 1e-3     // of the eigenvalue, so that the witness stays plain to see
	for group := len(members) / 2; group > 0 && group*affordable >= len(members); group /= 2 {
		for end := len(members); end >= group && group < len(members); end -= group {
			fewer := slices.Concat(members[:end-group], members[end:])
			if value, _, v := m.extremes(fewer); v != nil && value < kept*least {
				members = fewer
			} else if len(members) > affordable {
				break
			}
		}
	}
	slices.Sort(members)
	w := &Witness{}
	_, _, w.Coefficients = m.extremes(members)
	for a, first := range w.Coefficients {
		for b, second := range w.Coefficients {
			w.Sum += first * second * m.eval(members[a], members[b])
		}
	}
	if !(w.Sum < -m.slack*m.largest) {
		return nil, nil
	}
	return members, w
}

// eigen returns the eigenvalues that are not lost in rounding, by descending size, and their vectors.
func (m *matrix) eigen() (values []float64, vectors [][]float64) {
	var decomposition mat.EigenSym
	if !decomposition.Factorize(m.SymDense, true) {
		return nil, nil
	}
	var columns mat.Dense
	decomposition.VectorsTo(&columns)
	all, order := decomposition.Values(nil), m.all()
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(math.Abs(all[b]), math.Abs(all[a])) })
	for _, k := range order {
		if math.Abs(all[k]) > m.slack*math.Abs(all[order[0]]) {
			values, vectors = append(values, all[k]), append(vectors, mat.Col(nil, k, &columns))
		}
	}
	return values, vectors
}
