package chart

import (
	"image/color"
	"math"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// The palette is that of Okabe and Ito (2008), whose colours stay apart with every common colour blindness.
var (
	Blue      = color.NRGBA{0x00, 0x72, 0xb2, 0xff}
	Orange    = color.NRGBA{0xe6, 0x9f, 0x00, 0xff}
	Green     = color.NRGBA{0x00, 0x9e, 0x73, 0xff}
	Purple    = color.NRGBA{0xcc, 0x79, 0xa7, 0xff}
	Vermilion = color.NRGBA{0xd5, 0x5e, 0x00, 0xff}
	Sky       = color.NRGBA{0x56, 0xb4, 0xe9, 0xff}
	Ink       = color.NRGBA{0x1f, 0x26, 0x2e, 0xff}
	Grey      = color.NRGBA{0x66, 0x70, 0x7a, 0xff}
)

// Colours is the number of series that differ in colour. Later ones differ in shape only.
const Colours = 7

// A Style says how a layer looks. One with a name gets a key above the axes.
type Style struct {
	Name   string
	Colour color.NRGBA
	// Dashed and Thin apply to lines, and Shape to dots.
	Dashed, Thin bool
	Shape        Shape
}

// Series returns the style of the k-th of several classes or curves. The shapes tell them apart in grey print too.
func Series(k int, name string) Style {
	colours := [Colours]color.NRGBA{Blue, Orange, Green, Purple, Vermilion, Sky, Ink}
	return Style{Name: name, Colour: colours[k%Colours], Shape: Shape(k % int(Ring))}
}

// Tint mixes a colour with white, which is all that a strength of 0 leaves.
func Tint(c color.NRGBA, strength float64) color.NRGBA {
	mix := func(x uint8) uint8 { return uint8(math.Round(255 - (255-float64(x))*min(1, max(0, strength)))) }
	return color.NRGBA{mix(c.R), mix(c.G), mix(c.B), c.A}
}

// Faded returns a colour that lets what is under it show.
func Faded(c color.NRGBA, opacity float64) color.NRGBA {
	c.A = uint8(255 * opacity)
	return c
}

func (s Style) line() draw.LineStyle {
	line := draw.LineStyle{Color: s.Colour, Width: 1.6}
	if s.Thin || s.Dashed {
		line.Width = 0.8
	}
	if s.Dashed {
		line.Dashes = []vg.Length{3.5, 2.5}
	}
	return line
}

// A Shape is that of a dot.
type Shape int

// The shapes. A ring is empty, and fits around the others.
const (
	Circle Shape = iota
	Triangle
	Square
	Diamond
	Wedge
	Ring
)

// outline adds a shape with about the area of a circle of the radius.
func (s Shape) outline(path *vg.Path, at vg.Point, radius vg.Length) {
	if s == Ring {
		radius += 1.4
	}
	if at = snap(at); s == Circle || s == Ring {
		path.Move(at.Add(vg.Point{X: radius}))
		path.Arc(at, radius, 0, 2*math.Pi)
		path.Close()
		return
	}
	polygon := [...]struct{ corners, turn, reach float64 }{
		Triangle: {3, 0, 1.4}, Square: {4, 0.5, 1.25}, Diamond: {4, 0, 1.3}, Wedge: {3, 0.5, 1.4},
	}[s]
	var corners []vg.Point
	for k := range int(polygon.corners) {
		sin, cos := math.Sincos(2 * math.Pi * (float64(k) + polygon.turn) / polygon.corners)
		corners = append(corners, at.Add(vg.Point{X: vg.Length(-sin), Y: vg.Length(cos)}.Scale(radius*vg.Length(polygon.reach))))
	}
	addLoop(path, corners)
}

// snap rounds to a tenth of a point, which nobody sees and which shortens an SVG.
func snap(p vg.Point) vg.Point {
	return vg.Point{X: vg.Length(math.Round(float64(p.X)*10) / 10), Y: vg.Length(math.Round(float64(p.Y)*10) / 10)}
}

func addLoop(path *vg.Path, corners []vg.Point) {
	path.Move(snap(corners[0]))
	for _, corner := range corners[1:] {
		path.Line(snap(corner))
	}
	path.Close()
}

// A key names a layer beside a sample of it, which is drawn around a point.
type key struct {
	name   string
	sample func(c draw.Canvas, at vg.Point)
}

func (c *Chart) addKey(name string, sample func(draw.Canvas, vg.Point)) {
	if name != "" {
		c.keys = append(c.keys, key{name, sample})
	}
}

// drawKeys takes lines off the top of the canvas. The library's legend would cover the data.
func drawKeys(canvas *draw.Canvas, keys []key) {
	const sampleWidth, gap = 16, 8
	if len(keys) == 0 {
		return
	}
	style, x := lettering(textSize, Ink), canvas.Min.X
	style.YAlign = text.YCenter
	room := max(70, min(150, 2.8*width/vg.Length(len(keys))))
	for _, k := range keys {
		name := fit(style, k.name, room)
		if x+sampleWidth+style.Width(name) > canvas.Max.X {
			x, canvas.Max.Y = canvas.Min.X, canvas.Max.Y-lineHeight+2
		}
		y := canvas.Max.Y - textSize/2
		k.sample(*canvas, vg.Point{X: x + sampleWidth/2 - 2, Y: y})
		canvas.FillText(style, vg.Point{X: x + sampleWidth, Y: y + 1}, name)
		x += sampleWidth + style.Width(name) + gap
	}
	canvas.Max.Y -= lineHeight + 3
}
