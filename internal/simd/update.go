package simd

// Update adds to line r of block the sum, over the lines k of panel, of that
// line times scale times lane r of line k of right. Meanwhile it fetches as
// many lines of ahead into the cache; those need not exist.
func Update(block, panel, right, ahead []float64, scale float64) {
	current.update(block, panel, right, ahead, scale)
}

// update takes four lanes of a line at a time, whose sums stay in registers.
func update(block, panel, right, _ []float64, scale float64) {
	lanes := Lanes[float64]()
	for at := 0; at < len(block); at += 4 {
		var a, b, c, d float64
		r, l := at/lanes, at%lanes
		for k := 0; k < len(panel); k += lanes {
			x, y := (*[4]float64)(panel[k+l:]), right[k+r]
			a, b, c, d = a+x[0]*y, b+x[1]*y, c+x[2]*y, d+x[3]*y
		}
		out := (*[4]float64)(block[at:])
		out[0], out[1], out[2], out[3] = out[0]+scale*a, out[1]+scale*b, out[2]+scale*c, out[3]+scale*d
	}
}

// LineDots adds to out[k] the inner product of line k with x, which is a line.
func LineDots[T Float](out, lines, x []T) {
	n := len(out) &^ 3
	For[T]().lineDots(out[:n], lines, x)
	if Size[T]() == 8 {
		for k := n; k < len(out); k++ {
			out[k] += T(current.rows.dot(As[float64](x), As[float64](Line(lines, k))))
		}
		return
	}
	lineDots(out[n:], lines[n*len(x):], x)
}

func lineDots[T Float](out, lines, x []T) {
	for k := range out {
		var sum T
		for l, value := range Line(lines, k) {
			sum += value * x[l]
		}
		out[k] += sum
	}
}
