package data

// A Gridded value is a matrix that gives its cells one by one, as every matrix of gonum's mat package does.
type Gridded interface {
	Dims() (rows, columns int)
	At(i, j int) float64
}

// FromMatrix copies a matrix, such as a *mat.Dense or its transpose, into a set without a target. Nil gives one without rows.
func FromMatrix(m Gridded) *Set {
	if m == nil {
		return &Set{X: &Matrix{}}
	}
	rows, columns := m.Dims()
	return &Set{X: denseOf(rows, columns, m.At)}
}

func denseOf(rows, columns int, at func(i, j int) float64) *Matrix {
	values := make([]float64, 0, rows*columns)
	for i := range rows {
		for j := range columns {
			values = append(values, at(i, j))
		}
	}
	return &Matrix{rows: rows, columns: columns, values: values}
}
