package report

import "github.com/kernfit/kernfit/internal/chart"

// These mean the same in every picture.
var (
	rowStyle       = chart.Style{Colour: chart.Blue}
	alertStyle     = chart.Style{Colour: chart.Vermilion, Shape: chart.Triangle}
	guideStyle     = chart.Style{Colour: chart.Grey, Dashed: true}
	thresholdStyle = chart.Style{Name: "threshold", Colour: chart.Ink, Thin: true}
	marginStyle    = chart.Style{Name: "margins", Colour: chart.Ink, Dashed: true}
)

func named(style chart.Style, name string) chart.Style {
	style.Name = name
	return style
}
