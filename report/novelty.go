package report

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/internal/account"
	"github.com/kernfit/kernfit/internal/chart"
	"github.com/kernfit/kernfit/internal/words"
	"github.com/kernfit/kernfit/model"
)

var noveltyStyles = []chart.Style{named(rowStyle, "normal"), named(alertStyle, "novel")}

func (s *study) novel(i int) int { return indicator(s.prediction.Novel[i]) }

// unusual returns the rows with the lowest scores, the lowest first.
func (s *study) unusual(scores []float64, count int) []int {
	return pick(s.counted, largest(len(s.counted), count, func(k int) float64 { return -scores[s.counted[k]] }))
}

func (s *study) addNovelty(context.Context) error {
	const alwaysShown = 100
	scores := s.prediction.Score
	if scores == nil {
		return nil
	}
	rows := slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.shown, s.unusual(scores, alwaysShown)))))
	xs, ys := each(rows, func(i int) float64 { return float64(s.rows.ID(i) + 1) }), pick(scores, rows)
	axis := chart.Span(s.scoreLabel(), ys, []float64{0})

	c := s.histogram(axis, scores, 2, s.novel).chart("rows", noveltyStyles...)
	c.Vertical(0, thresholdStyle)
	s.add("scores", "Novelty scores", c, "Rows that score below the threshold are flagged.")

	c, sampled := &chart.Chart{X: chart.Span("row", xs), Y: axis}, ""
	c.Dots(xs, ys, each(rows, s.novel), noveltyStyles...)
	c.Horizontal(0, thresholdStyle)
	if len(rows) < len(s.counted) {
		sampled = fmt.Sprintf("The dots are the %d most unusual rows, and a sample of the rest.", alwaysShown)
	}
	s.add("sequence", "Scores in the order of the rows", c, "A run of low scores is an episode, and a slope is drift.", sampled)
	s.listUnusual("score", scores)
	return nil
}

// listUnusual adds a table of the rows with the lowest scores, with the columns that matter most.
func (s *study) listUnusual(name string, scores []float64) {
	const rows, mostColumns = 10, 8
	columns := each(s.relevance, func(r relevance) int { return r.column })
	if s.relevance == nil && s.cells != nil {
		columns = upTo(s.cells.width())
	}
	table := &account.Block{Align: "lr"}
	if len(columns) > mostColumns {
		table.Note, columns = fmt.Sprintf("These are %d of the %s.", mostColumns, words.Count(len(columns), "column")), columns[:mostColumns]
	}
	slices.Sort(columns)
	add := func(place, score string, row *cells) {
		table.Add(append([]string{place, score}, each(columns, func(j int) string { return cellText(row.set(), 0, j) })...)...)
	}
	table.Add(append([]string{"", name}, each(columns, func(j int) string { return words.Clip(s.cells.name(j), words.WidestName) })...)...)
	for _, i := range s.unusual(scores, rows) {
		add(strings.TrimPrefix(s.rows.Place(i), s.rows.Source+", "), words.Rounded(scores[i]), newCells(s.Input, s.rows.Subset([]int{i})))
	}
	if len(columns) > 0 {
		add("typical", words.Rounded(median(pick(scores, s.shown))), s.cells.typical())
	}
	s.sections = slices.Insert(s.sections, 0, section{"The most unusual rows", []*account.Block{table}})
}

// drawNormal shows the region of normal rows, where the plane has predictions.
func (s *study) drawNormal(view *plane, field chart.Field, p *model.Prediction) {
	title, caption := "Normal and novel rows", ""
	if p != nil && p.Score != nil {
		title, caption, field.Values = "The normal region", "The model finds rows normal in the tinted region.", p.Score
		view.Region(field, 0, chart.Style{Colour: chart.Faded(chart.Blue, regionOpacity)})
		view.Contour(field, thresholdStyle, 0)
	}
	view.Dots(view.xs, view.ys, each(s.shown, s.novel), noveltyStyles...)
	view.drawRings()
	s.add("regions", title, view.Chart, caption, view.caption, view.ringCaption(), s.sampled(view.Chart, view.xs, view.ys))
}
