package report

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/account"
	"github.com/kernfit/kernfit/internal/chart"
	"github.com/kernfit/kernfit/mercer"
	"github.com/kernfit/kernfit/spec"
)

// OfKernel reports on the result of [mercer.Check]: the answer, the
// kernel's shape and spectrum, and samples from its prior. It takes no Columns.
func OfKernel(ctx context.Context, check *mercer.Report, options Options) (*Report, error) {
	if check == nil {
		return nil, data.Invalid("there is no check to report on")
	}
	if options.Columns != nil {
		return nil, data.Invalid("a kernel is drawn along its first column, and not along chosen ones")
	}
	p, err := check.Portrait(ctx, drawCount, options.Seed)
	if err != nil {
		return nil, err
	}
	r := &Report{
		Title:    cmp.Or(options.Title, "A check of a kernel"),
		Summary:  []string{fmt.Sprintf("%s is %v.", spec.FormatKernel(check.Kernel), check)},
		sections: []section{{"The check", account.OfCheck(check).Blocks}},
	}
	var axis chart.Axis
	if p.Xs != nil {
		if axis = (chart.Axis{Label: p.Column.Name, Min: p.Xs[0], Max: p.Xs[len(p.Xs)-1]}); p.Column.Kind == data.Date {
			axis.Unit = chart.Days
		}
		r.addShape(p, axis)
	} else if p.Matrix != nil {
		r.addMatrix(p.Matrix)
	}
	if p.Draws != nil {
		c := &chart.Chart{X: axis, Y: chart.Span("f", p.Draws...)}
		drawFunctions(c, p.Xs, p.Draws)
		r.add("samples", "Samples from the prior", c, "The kind of function that a model with this kernel expects before it has seen any row.")
	}
	r.addSpectrum(p)
	if p.Transform != nil {
		c := &chart.Chart{X: chart.Span("frequency, in radians per unit of "+axis.Label, p.Frequencies), Y: chart.Span("transform", p.Transform, []float64{0})}
		c.Horizontal(0, guideStyle)
		c.Line(p.Frequencies, p.Transform, rowStyle)
		r.add("fourier", "Fourier transform", c, "How much of each frequency the kernel lets in. That of a Mercer kernel is nowhere below 0.")
	}
	return r, nil
}

// addShape draws the kernel between every point and a fixed one. A function of x − y needs only one.
func (r *Report) addShape(p *mercer.Portrait, axis chart.Axis) {
	n := len(p.Xs)
	fixed := []int{n / 2}
	if p.Transform == nil {
		fixed = []int{n / 4, n / 2, 2 * n / 3}
	}
	curves := each(fixed, func(k int) []float64 { return mat.Col(nil, k, p.Matrix) })
	c := &chart.Chart{X: axis, Y: chart.Span("k(x, y)", slices.Concat(curves...), []float64{0})}
	for k, curve := range curves {
		c.Line(p.Xs, curve, chart.Series(k, "y = "+valueText(p.Xs[fixed[k]], p.Column.Kind == data.Date)))
	}
	r.add("kernel", "The kernel", c, "How alike it finds each point x and a fixed point y. Any other columns are held at their centres.")
}

// addMatrix stands in for the shape of a kernel whose rows lie on no line, such as texts.
func (r *Report) addMatrix(m mat.Symmetric) {
	const mostRows = 24
	n := min(mostRows, m.SymmetricDim())
	names := each(upTo(n), func(i int) string { return strconv.Itoa(i + 1) })
	c := &chart.Chart{X: chart.Named("row", names), Y: chart.Named("row", names)}
	values := each(upTo(n*n), func(at int) float64 { return m.At(at/n, at%n) })
	low, high := slices.Min(values), slices.Max(values)
	for at, value := range values {
		c.Tile(chart.Cell(at%n, at/n, 0.96), (value-low)/cmp.Or(high-low, 1), "")
	}
	c.Note = fmt.Sprintf("From %.4g in white to %.4g in blue", low, high)
	r.add("kernel", "The kernel", c, "How alike it finds each pair of some of the rows.")
}

func (r *Report) addSpectrum(p *mercer.Portrait) {
	if len(p.Eigenvalues) == 0 {
		return
	}
	ranks := each(upTo(len(p.Eigenvalues)), func(k int) float64 { return float64(k + 1) })
	sizes := each(p.Eigenvalues, func(x float64) float64 { return math.Log10(math.Abs(x)) })
	c := &chart.Chart{
		X: chart.Span("rank", ranks, []float64{1, 8}),
		Y: chart.Span("size of the eigenvalue", []float64{math.Floor(slices.Min(sizes)), math.Ceil(slices.Max(sizes))}),
	}
	if c.Y.Unit, c.Note = chart.Decades, "Of its matrix on evenly spaced points"; p.OfRows {
		c.Note = "Of its matrix on some of the rows"
	}
	c.Dots(ranks, sizes, each(p.Eigenvalues, func(x float64) int { return indicator(x < 0) }), named(rowStyle, "positive"), named(alertStyle, "negative"))
	r.add("spectrum", "Eigenvalues", c, "The faster they fall, the smoother the functions. A Mercer kernel has no negative one. Those within rounding of 0 are left out.")
}
