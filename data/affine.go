package data

// Affine returns the matrix with entries (x − origin[j])·factor[j], which has
// len(factor) columns: further columns of m are dropped and absent ones are
// zero. A nil origin is all zeros. Sparse rows stay sparse, and gain an entry
// only in the columns whose origin is not zero.
func (m *Matrix) Affine(origin, factor []float64) *Matrix {
	width := len(factor)
	if origin == nil {
		origin = make([]float64, width)
	}
	if m.IsSparse() {
		return m.sparseAffine(origin, factor)
	}
	out := &Matrix{rows: m.rows, columns: width, values: make([]float64, m.rows*width)}
	for i := range m.rows {
		row := out.values[i*width : (i+1)*width]
		for j, x := range m.Row(i).Dense(row) {
			row[j] = (x - origin[j]) * factor[j]
		}
	}
	return out
}

func (m *Matrix) sparseAffine(origin, factor []float64) *Matrix {
	var shifted []int32
	for j, o := range origin {
		if o != 0 && factor[j] != 0 {
			shifted = append(shifted, int32(j))
		}
	}
	stored := m.Stored()
	out := &Matrix{
		rows: m.rows, columns: len(factor),
		starts: make([]int, 1, m.rows+1), index: make([]int32, 0, stored), values: make([]float64, 0, stored),
	}
	add := func(j int32, x float64) {
		out.index, out.values = append(out.index, j), append(out.values, (x-origin[j])*factor[j])
	}
	for i := range m.rows {
		row, _ := m.Row(i).Split(len(factor))
		pending := shifted
		for k, j := range row.Index {
			for ; len(pending) > 0 && pending[0] <= j; pending = pending[1:] {
				if pending[0] < j {
					add(pending[0], 0)
				}
			}
			add(j, row.Values[k])
		}
		for _, j := range pending {
			add(j, 0)
		}
		out.starts = append(out.starts, len(out.values))
	}
	return out
}
