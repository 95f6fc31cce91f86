// Package chart gives the project's pictures one size, palette and style, on top of gonum/plot.
package chart

import (
	"bytes"
	"image/color"
	"io"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/kernfit/kernfit/internal/words"
)

// Lengths are in points. On a phone a point becomes about a pixel, so the text is as small as can be read there.
const (
	width, height = 360, 290
	margin        = 6
	textSize      = 10.5
	lineHeight    = 15
	dotsPerInch   = 192
)

// A Chart is a pair of axes with layers, which are drawn in the order that they were added.
type Chart struct {
	X, Y Axis
	// Note is a line above the axes, for what a reader must know even without a caption.
	Note string

	layers []plot.Plotter
	keys   []key
}

// fallbackFonts names fonts with the widths of the one that gonum/plot measures text by.
const fallbackFonts = `<style>svg text{font-family:"Liberation Sans",Arial,Helvetica,sans-serif!important}</style>`

// SVG returns an svg element, which is a whole file too. All text in it is escaped. The title may be empty.
func (c *Chart) SVG(title string) []byte {
	canvas := vgsvg.New(width, height)
	c.draw(draw.New(canvas), title)
	var out bytes.Buffer
	_, _ = canvas.WriteTo(&out)                             // a buffer takes everything
	_, element, _ := bytes.Cut(out.Bytes(), []byte("<svg")) // HTML has no place for the XML declaration
	element, _, _ = bytes.Cut(element, []byte("</svg>"))
	return slices.Concat([]byte("<svg"), element, []byte(fallbackFonts+"</svg>\n"))
}

// WritePNG writes the chart under a title, which may be empty.
func (c *Chart) WritePNG(w io.Writer, title string) error {
	canvas := vgimg.NewWith(vgimg.UseWH(width, height), vgimg.UseDPI(dotsPerInch))
	c.draw(draw.New(canvas), title)
	_, err := vgimg.PngCanvas{Canvas: canvas}.WriteTo(w)
	return err
}

func (c *Chart) draw(canvas draw.Canvas, title string) {
	canvas.SetColor(color.White)
	canvas.Fill(canvas.Path())
	canvas = draw.Crop(canvas, margin, -margin, margin, -margin)
	writeLine(&canvas, lettering(textSize+2.5, Ink), title)
	writeLine(&canvas, lettering(textSize-0.5, Grey), c.Note)
	drawKeys(&canvas, c.keys)

	p := plot.New()
	p.BackgroundColor = nil
	if c.X.Names == nil || c.Y.Names == nil {
		grid := plotter.NewGrid()
		grid.Vertical.Color, grid.Horizontal.Color = Tint(Grey, 0.2), Tint(Grey, 0.2)
		p.Add(grid)
	}
	p.Add(c.layers...)
	c.X.apply(&p.X, canvas.Size().X-60, true)
	c.Y.apply(&p.Y, canvas.Size().Y-40, false)
	p.Draw(canvas)
}

// writeLine takes a line off the top of the canvas, unless there is no text for it.
func writeLine(canvas *draw.Canvas, style text.Style, line string) {
	if line != "" {
		style.YAlign = text.YTop
		canvas.FillText(style, vg.Point{X: canvas.Min.X, Y: canvas.Max.Y + 2}, fit(style, line, canvas.Size().X))
		canvas.Max.Y -= style.Font.Size + 5
	}
}

func lettering(size vg.Length, ink color.Color) text.Style {
	return text.Style{Color: ink, Font: font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}, Handler: plot.DefaultTextHandler}
}

// fit makes one line of users' text, no wider than room.
func fit(style text.Style, line string, room vg.Length) string {
	const longest = 120 // no line has room for more letters
	line = Shorten(words.Printable(line), longest)
	short := line
	for letters := longest - 1; letters > 1 && style.Width(short) > room; letters-- {
		short = Shorten(line, letters)
	}
	return short
}

// Shorten cuts the middle out of a long name, since names of a kind tend to differ at one end.
func Shorten(name string, letters int) string {
	all := []rune(name)
	if len(all) <= letters {
		return name
	}
	tail := 2 * letters / 5
	return string(all[:letters-1-tail]) + "…" + string(all[len(all)-tail:])
}
