package report

import (
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/chart"
)

// A histogram has the weight of the rows of some groups in equal bins of an axis.
type histogram struct {
	axis    chart.Axis
	heights [][]float64 // by group, then bin
}

// histogram counts all rows that are within the axis and whose group is below groups.
func (s *study) histogram(axis chart.Axis, values []float64, groups int, group func(i int) int) histogram {
	h, bins := histogram{axis: axis}, min(60, max(10, int(3*math.Cbrt(float64(len(s.counted)))+8)))
	for range groups {
		h.heights = append(h.heights, make([]float64, bins))
	}
	for _, i := range s.counted {
		if g := group(i); g < groups {
			h.add(g, values[i], s.rows.Weight(i))
		}
	}
	return h
}

func (h histogram) add(group int, x, weight float64) {
	if bins := h.heights[group]; h.axis.Holds(x) {
		bins[min(len(bins)-1, int((x-h.axis.Min)/h.binWidth()))] += weight
	}
}

func oneGroup(int) int { return 0 }

func (h histogram) binWidth() float64 { return (h.axis.Max - h.axis.Min) / float64(len(h.heights[0])) }

// counts draws a histogram whose heights are numbers of rows.
func (h histogram) counts(styles ...chart.Style) *chart.Chart {
	c := h.chart("rows", styles...)
	c.Y.Unit = chart.Whole
	return c
}

// chart draws the groups over one another. A bin that is not empty is always high enough to be seen.
func (h histogram) chart(label string, styles ...chart.Style) *chart.Chart {
	c := &chart.Chart{X: h.axis, Y: chart.Span(label, slices.Concat(h.heights...), []float64{0})}
	c.Y.Min = 0
	for g, style := range styles {
		style.Colour = chart.Faded(style.Colour, 0.6)
		c.Boxes(style, each(upTo(len(h.heights[g])), func(k int) chart.Box {
			left := h.axis.Min + float64(k)*h.binWidth()
			top := h.heights[g][k]
			if top > 0 {
				top = max(top, c.Y.Max/150)
			}
			return chart.Box{Left: left + 0.04*h.binWidth(), Right: left + 0.96*h.binWidth(), Top: top}
		})...)
	}
	return c
}
