package mercer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/gram"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/kernel"
)

const (
	// maxRows keeps the eigenvalues within a second.
	maxRows = 500
	// rounding is the share of the largest value that an error may have, in a value or in a sum of them.
	rounding = 1e-9
	// writtenRounding is that of a matrix that was saved with six digits.
	writtenRounding = 1e-5
	// overflowing is the size from which values may have been cut off.
	overflowing = 1e100
)

// onRows examines the kernel matrix of the data, or of generated rows where no points can be.
func (s *subject) onRows(ctx context.Context) (*Finding, error) {
	if !s.given && s.centre != nil {
		return noFinding, nil
	}
	d, f := s.someRows(maxRows), &Finding{Test: Data, Proof: true}
	if !s.given {
		f.Test = Points
	}
	m, err := s.matrix(ctx, d)
	if err != nil {
		return nil, err
	}
	if m.largest > overflowing {
		job.Notice(ctx, "the kernel's values on these rows are too large to examine; scale the columns")
		return noFinding, nil
	}
	if i, j, fault := m.fault(); fault != "" {
		f.Detail = fmt.Sprintf("between %s and %s, the kernel %s", d.Place(i), d.Place(j), fault)
		return f, nil
	}
	least, most, vector := m.extremes(m.all())
	f.Detail = fmt.Sprintf("the eigenvalues on %d of %d rows run from %.3g to %.3g", d.Len(), s.rows.Len(), least, most)
	members, witness := m.witness(least, vector)
	if witness == nil {
		f.Passed, f.Proof = true, false
		if least < 0 {
			f.Detail += ", where the first is within rounding of 0"
		}
		return f, nil
	}
	for _, i := range members {
		witness.Places = append(witness.Places, d.Place(i))
	}
	f.Witness = witness
	return f, nil
}

// someRows returns up to count rows, evenly spaced.
func (s *subject) someRows(count int) *data.Set {
	rows := make([]int, min(count, s.rows.Len()))
	for k := range rows {
		rows[k] = k * s.rows.Len() / len(rows)
	}
	return s.rows.Subset(rows)
}

// onPoints looks for a witness on lines and in clouds of every size, the likeliest sizes first.
func (s *subject) onPoints(ctx context.Context) (*Finding, error) {
	const octaves = 24
	random, sets := rand.New(rand.NewPCG(3, 4)), 0
	for step := 0; step <= 2*octaves && s.centre != nil && ctx.Err() == nil; step++ {
		for _, points := range s.pointSets(random, math.Ldexp(1, (step+1)/2*(1-step%2*2))) {
			d, _ := data.FromRows(points) // they have one width
			d.Columns = s.rows.Columns
			m, err := s.matrix(ctx, d)
			if err != nil || !(m.largest <= overflowing) {
				continue // outside the kernel's domain
			}
			sets++
			if i, j, fault := m.fault(); fault != "" {
				return &Finding{Test: Points, Proof: true, Detail: fmt.Sprintf("between %.6g and %.6g, the kernel %s", points[i], points[j], fault)}, nil
			}
			least, _, vector := m.extremes(m.all())
			if members, witness := m.witness(least, vector); witness != nil {
				for _, i := range members {
					witness.Points = append(witness.Points, points[i])
				}
				return &Finding{Test: Points, Proof: true, Witness: witness, Detail: fmt.Sprintf("the matrix of the points below has the eigenvalue %.3g", witness.Sum)}, nil
			}
		}
	}
	if sets == 0 {
		return noFinding, nil
	}
	return &Finding{Test: Points, Passed: true, Detail: fmt.Sprintf("no negative eigenvalue on %d sets of points, of all sizes", sets)}, nil
}

// pointSets returns round points, on a line and in a cloud. One of each is on the
// positive side of the centre, for kernels that take nothing else.
func (s *subject) pointSets(random *rand.Rand, size float64) [4][][]float64 {
	const onLine, inCloud = 9, 32
	var sets [4][][]float64
	for side, shift := range []float64{0.5, 0} {
		for k := range onLine {
			sets[side] = append(sets[side], s.point((float64(k)-shift*(onLine-1))*size*s.spread[0]))
		}
		for range inCloud {
			offsets := make([]float64, min(variedColumns, len(s.centre)))
			for j := range offsets {
				offsets[j] = (float64(random.IntN(17))/8 - 2*shift) * size * s.spread[j]
			}
			sets[2+side] = append(sets[2+side], s.point(offsets...))
		}
	}
	return sets
}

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

func (m *matrix) all() []int {
	members := make([]int, m.SymmetricDim())
	for i := range members {
		members[i] = i
	}
	return members
}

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
