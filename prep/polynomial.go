package prep

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/kernfit/kernfit/data"
)

// Polynomial replaces the columns by all their products of 1 to Degree
// factors, in the order a, a^2, a*b, b, b^2. Sparse rows stay sparse. A
// polynomial kernel spans the same functions without making the columns; choose
// this step to read a linear model's weight for each product.
type Polynomial struct {
	// Degree is 2 if left out.
	Degree int `json:"degree,omitempty"`
}

const (
	highestDegree = 32
	mostMonomials = 1 << 22
)

// Fit implements [Step].
func (p Polynomial) Fit(ctx context.Context, d *data.Set) (Transform, error) {
	d, err := numericRows(ctx, d)
	if err != nil {
		return nil, err
	}
	m := &Monomials{Width: d.X.Width(), Degree: cmp.Or(p.Degree, 2)}
	return m, m.Check()
}

// Monomials is the transform of [Polynomial], for rows of Width columns.
type Monomials struct {
	Width  int `json:"width"`
	Degree int `json:"degree"`

	once    sync.Once
	columns []data.Column
}

// monomials counts the products of 0 to degree factors from so many columns: C(columns + degree, degree).
func monomials(columns, degree int) float64 {
	count := 1.0
	for k := 1; k <= degree; k++ {
		count = count * float64(columns+k) / float64(k)
	}
	return count
}

// Check implements [model.Checker].
func (m *Monomials) Check() error {
	if m.Degree < 1 || m.Degree > highestDegree || m.Width < 0 {
		return data.Invalid("polynomial: degree is %d; it must be from 1 to %d", m.Degree, highestDegree)
	}
	if count := monomials(m.Width, m.Degree) - 1; count > mostMonomials {
		return data.Invalid("polynomial: %d columns have %.3g products of degree %d or less, and the limit is %d; use the poly kernel", m.Width, count, m.Degree, mostMonomials)
	}
	return nil
}

// Apply implements [Transform].
func (m *Monomials) Apply(ctx context.Context, d *data.Set) (*data.Set, error) {
	if err := checkWidth(d, m.Width); err != nil {
		return nil, err
	}
	d = resized(d, m.Width)
	x, err := m.expand(ctx, d.X)
	if err != nil {
		return nil, err
	}
	m.once.Do(func() { m.name(columnsOf(d), nil) })
	return withFeatures(d, x, m.columns), nil
}

func (m *Monomials) expand(ctx context.Context, x *data.Matrix) (*data.Matrix, error) {
	width := int(monomials(m.Width, m.Degree)) - 1
	if !x.IsSparse() {
		return mapRows(ctx, x, width, width, func(i int, _, out []float64) error {
			allProducts(out, x.Row(i).Values, m.Degree, 1)
			return nil
		})
	}
	stored := 0.0
	for i := range x.Len() {
		stored += monomials(len(x.Row(i).Values), m.Degree) - 1
	}
	if err := checkMemory(ctx, 12*stored); err != nil {
		return nil, err
	}
	starts, index, values := make([]int, 1, x.Len()+1), make([]int32, 0, int(stored)), make([]float64, 0, int(stored))
	for i := range x.Len() {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		m.products(x.Row(i), 0, m.Degree, 1, width, func(j int, value float64) {
			index, values = append(index, int32(j)), append(values, value)
		})
		starts = append(starts, len(values))
	}
	return data.NewSparse(width, starts, index, values)
}

// allProducts writes those of prefix with 1 to degree values of a dense row at the start of out, and returns the rest of that.
func allProducts(out, row []float64, degree int, prefix float64) []float64 {
	if degree == 1 {
		for k, x := range row {
			out[k] = prefix * x
		}
		return out[len(row):]
	}
	for k, x := range row {
		out[0] = prefix * x
		out = allProducts(out[1:], row[k:], degree-1, out[0])
	}
	return out
}

// products visits, in order of columns, the products of prefix with 1 to degree
// of the row's values from the first on. Their columns lie just before end:
// those that use only columns j and later are the last monomials(Width − j, degree) − 1.
func (m *Monomials) products(row data.Vector, first, degree int, prefix float64, end int, visit func(j int, value float64)) {
	for k := first; k < len(row.Values); k++ {
		later, value := m.Width-row.Column(k), prefix*row.Values[k]
		j := end + 1 - int(monomials(later, degree))
		if visit(j, value); degree > 1 {
			m.products(row, k, degree-1, value, j+int(monomials(later, degree-1)), visit)
		}
	}
}

// name appends the columns of the products that extend factors by any of inputs.
func (m *Monomials) name(inputs []data.Column, factors []string) {
	for j, input := range inputs {
		extended := slices.Concat(factors, []string{input.Name})
		m.columns = append(m.columns, data.Column{Name: productName(extended)})
		if len(extended) < m.Degree {
			m.name(inputs[j:], extended)
		}
	}
}

func productName(factors []string) string {
	var parts []string
	for len(factors) > 0 {
		part, power := factors[0], 1
		for power < len(factors) && factors[power] == part {
			power++
		}
		if power > 1 {
			part += "^" + strconv.Itoa(power)
		}
		parts, factors = append(parts, part), factors[power:]
	}
	return strings.Join(parts, "*")
}
