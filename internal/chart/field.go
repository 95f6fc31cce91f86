package chart

import (
	"math"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A Field has a finite value at each point of a grid, one row of Xs after another.
type Field struct{ Xs, Ys, Values []float64 }

// Region fills the part of a field that is above a level.
func (c *Chart) Region(f Field, level float64, s Style) {
	loops := f.loops(level)
	c.add(func(canvas draw.Canvas, place func(x, y float64) vg.Point) {
		var path vg.Path
		for _, loop := range loops {
			addLoop(&path, placeAll(loop, place))
		}
		canvas.SetColor(s.Colour)
		canvas.Fill(path)
	})
	c.addFillKey(s)
}

// Contour draws the lines on which a field has one of some levels.
func (c *Chart) Contour(f Field, s Style, levels ...float64) {
	var lines []plotter.XYs
	for _, level := range levels {
		for _, loop := range f.loops(level) {
			lines = append(lines, f.inner(loop)...)
		}
	}
	if lines == nil {
		return
	}
	c.add(func(canvas draw.Canvas, place func(x, y float64) vg.Point) {
		for _, line := range lines {
			canvas.StrokeLines(s.line(), placeAll(line, place))
		}
	})
	c.addLineKey(s)
}

func placeAll(line plotter.XYs, place func(x, y float64) vg.Point) (points []vg.Point) {
	for _, p := range line {
		points = append(points, snap(place(p.X, p.Y)))
	}
	return points
}

// A node is a point of the grid, or of a ring around it that is below every level.
type node struct{ column, row int }

// A crossing is an edge of the grid from a node above the level to one that is not.
type crossing struct{ in, out node }

func (f Field) at(n node) float64 {
	if n.column < 0 || n.row < 0 || n.column >= len(f.Xs) || n.row >= len(f.Ys) {
		return math.Inf(-1)
	}
	return f.Values[n.row*len(f.Xs)+n.column]
}

// loops returns the outlines of the region above a level, by marching squares. Each
// has the region on its left, so that holes stay empty. The library's contours are not closed, and cannot be filled.
func (f Field) loops(level float64) (loops []plotter.XYs) {
	next, starts := map[crossing]crossing{}, []crossing{}
	for row := -1; row < len(f.Ys); row++ {
		for column := -1; column < len(f.Xs); column++ {
			corners := [4]node{{column, row}, {column + 1, row}, {column + 1, row + 1}, {column, row + 1}}
			inside := func(k int) bool { return f.at(corners[k%4]) > level }
			for k := range corners {
				if !inside(k) || inside(k+1) {
					continue
				}
				back := k + 1
				for !inside(back + 1) {
					back++
				}
				from := crossing{corners[k], corners[(k+1)%4]}
				next[from], starts = crossing{corners[(back+1)%4], corners[back%4]}, append(starts, from)
			}
		}
	}
	for _, edge := range starts {
		var loop plotter.XYs
		for following, open := next[edge]; open; following, open = next[edge] {
			delete(next, edge)
			loop, edge = append(loop, f.point(edge, level)), following
		}
		if loop != nil {
			loops = append(loops, loop)
		}
	}
	return loops
}

// point returns where on an edge the field has the level.
func (f Field) point(c crossing, level float64) plotter.XY {
	p := plotter.XY{X: f.Xs[c.in.column], Y: f.Ys[c.in.row]}
	if share := (f.at(c.in) - level) / (f.at(c.in) - f.at(c.out)); share > 0 {
		p.X, p.Y = p.X+share*(f.Xs[c.out.column]-p.X), p.Y+share*(f.Ys[c.out.row]-p.Y)
	}
	return p
}

// inner returns the stretches of a loop that do not run along the border of the grid.
func (f Field) inner(loop plotter.XYs) (lines []plotter.XYs) {
	onBorder := func(p plotter.XY) bool {
		return p.X == f.Xs[0] || p.X == f.Xs[len(f.Xs)-1] || p.Y == f.Ys[0] || p.Y == f.Ys[len(f.Ys)-1]
	}
	joined := false
	for k, from := range loop {
		to := loop[(k+1)%len(loop)]
		switch {
		case onBorder(from) && onBorder(to):
			joined = false
		case joined:
			lines[len(lines)-1] = append(lines[len(lines)-1], to)
		default:
			lines, joined = append(lines, plotter.XYs{from, to}), true
		}
	}
	return lines
}
