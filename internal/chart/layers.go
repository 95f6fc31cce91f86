package chart

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/kernfit/kernfit/internal/words"
)

// A layer draws on the area between the axes. It gets the place of any pair of values.
type layer func(c draw.Canvas, place func(x, y float64) vg.Point)

func (l layer) Plot(c draw.Canvas, p *plot.Plot) {
	toX, toY := p.Transforms(&c)
	l(c, func(x, y float64) vg.Point { return vg.Point{X: toX(x), Y: toY(y)} })
}

func (c *Chart) add(l layer) { c.layers = append(c.layers, l) }

// pairs leaves out those that are not finite.
func pairs(xs, ys []float64) (points plotter.XYs) {
	for i, x := range xs {
		if words.Finite(x) && words.Finite(ys[i]) {
			points = append(points, plotter.XY{X: x, Y: ys[i]})
		}
	}
	return points
}

// Line joins points.
func (c *Chart) Line(xs, ys []float64, s Style) {
	c.layers = append(c.layers, &plotter.Line{XYs: pairs(xs, ys), LineStyle: s.line()})
	c.addLineKey(s)
}

func (c *Chart) addLineKey(s Style) {
	c.addKey(s.Name, func(canvas draw.Canvas, at vg.Point) { canvas.StrokeLine2(s.line(), at.X-6, at.Y, at.X+6, at.Y) })
}

// Horizontal draws a line across the chart.
func (c *Chart) Horizontal(y float64, s Style) {
	c.Line([]float64{c.X.Min, c.X.Max}, []float64{y, y}, s)
}

// Vertical draws a line up the chart.
func (c *Chart) Vertical(x float64, s Style) {
	c.Line([]float64{x, x}, []float64{c.Y.Min, c.Y.Max}, s)
}

// Band fills the space between two curves.
func (c *Chart) Band(xs, lower, upper []float64, s Style) {
	back := pairs(xs, upper)
	slices.Reverse(back)
	c.layers = append(c.layers, &plotter.Polygon{XYs: []plotter.XYs{append(pairs(xs, lower), back...)}, Color: s.Colour})
	c.addFillKey(s)
}

func (c *Chart) addFillKey(s Style) {
	c.addKey(s.Name, func(canvas draw.Canvas, at vg.Point) {
		canvas.SetColor(s.Colour)
		canvas.Fill(vg.Rectangle{Min: at.Sub(vg.Point{X: 5, Y: 4}), Max: at.Add(vg.Point{X: 5, Y: 4})}.Path())
	})
}

// A Box is a rectangle between values of the axes.
type Box struct{ Left, Right, Bottom, Top float64 }

// Cell returns the square around (x, y).
func Cell(x, y int, side float64) Box {
	return Box{float64(x) - side/2, float64(x) + side/2, float64(y) - side/2, float64(y) + side/2}
}

// Boxes fills rectangles, as far as they are within the axes.
func (c *Chart) Boxes(s Style, boxes ...Box) {
	c.add(func(canvas draw.Canvas, place func(x, y float64) vg.Point) {
		var path vg.Path
		for _, b := range boxes {
			corners := []vg.Point{place(b.Left, b.Bottom), place(b.Right, b.Bottom), place(b.Right, b.Top), place(b.Left, b.Top)}
			if corners = canvas.ClipPolygonXY(corners); len(corners) > 0 {
				addLoop(&path, corners)
			}
		}
		canvas.SetColor(s.Colour)
		canvas.Fill(path)
	})
	c.addFillKey(s)
}

// Frame draws the edges of a rectangle.
func (c *Chart) Frame(b Box, s Style) {
	c.Line([]float64{b.Left, b.Right, b.Right, b.Left, b.Left}, []float64{b.Bottom, b.Bottom, b.Top, b.Top, b.Bottom}, s)
}

// Tile fills a box with blue of a strength from 0 to 1, and writes a label on it if that fits.
func (c *Chart) Tile(b Box, strength float64, label string) {
	c.Boxes(Style{Colour: Tint(Blue, strength)}, b)
	ink := color.Color(Ink)
	if strength > 0.75 {
		ink = color.White
	}
	c.add(func(canvas draw.Canvas, place func(x, y float64) vg.Point) {
		size := place(b.Right, b.Top).Sub(place(b.Left, b.Bottom))
		for points := vg.Length(textSize + 1); points >= 6.5 && label != ""; points-- {
			if style := centred(points, ink); style.Width(label) < size.X-2 && points < max(size.Y, -size.Y) {
				canvas.FillText(style, place((b.Left+b.Right)/2, (b.Bottom+b.Top)/2).Add(vg.Point{Y: 1}), label)
				return
			}
		}
	})
}

func centred(size vg.Length, ink color.Color) text.Style {
	style := lettering(size, ink)
	style.XAlign, style.YAlign = text.XCenter, text.YCenter
	return style
}

// Tag writes a name on a white patch around (x, y).
func (c *Chart) Tag(x, y float64, name string) {
	c.add(func(canvas draw.Canvas, place func(x, y float64) vg.Point) {
		style, at := centred(textSize, Ink), place(x, y)
		if name := fit(style, name, 60); canvas.Contains(at) {
			half := vg.Point{X: style.Width(name)/2 + 2.5, Y: textSize/2 + 1}
			canvas.SetColor(Faded(Tint(Ink, 0), 0.85))
			canvas.Fill(vg.Rectangle{Min: at.Sub(half), Max: at.Add(half)}.Path())
			canvas.FillText(style, at.Add(vg.Point{Y: 1}), name)
		}
	})
}

// Dots marks points, each in the style that group names, or all in the first if group is nil.
// Points outside the axes are left out.
func (c *Chart) Dots(xs, ys []float64, group []int, styles ...Style) {
	// A path for every dot would bloat an SVG, and one for every style would let the last hide the others.
	const batch = 64
	radius := vg.Length(max(18, math.Round(36-6*math.Log10(float64(len(xs)+1)))) / 10) // the more dots, the smaller
	c.add(func(canvas draw.Canvas, place func(x, y float64) vg.Point) {
		for from := 0; from < len(xs); from += batch {
			paths := make([]vg.Path, len(styles))
			for i := from; i < min(from+batch, len(xs)); i++ {
				k := 0
				if group != nil {
					k = group[i]
				}
				if c.X.Holds(xs[i]) && c.Y.Holds(ys[i]) {
					styles[k].Shape.outline(&paths[k], place(xs[i], ys[i]), radius)
				}
			}
			for k, path := range paths {
				styles[k].paintDots(canvas, path)
			}
		}
	})
	for k, s := range styles {
		if group != nil && !slices.Contains(group, k) {
			continue
		}
		c.addKey(s.Name, func(canvas draw.Canvas, at vg.Point) {
			var path vg.Path
			s.Shape.outline(&path, at, 3)
			s.paintDots(canvas, path)
		})
	}
}

func (s Style) paintDots(canvas draw.Canvas, path vg.Path) {
	switch {
	case path == nil:
	case s.Shape == Ring:
		canvas.SetLineStyle(draw.LineStyle{Color: Faded(s.Colour, 0.5), Width: 0.45})
		canvas.Stroke(path)
	default:
		canvas.SetColor(Faded(s.Colour, 0.8))
		canvas.Fill(path)
	}
}
