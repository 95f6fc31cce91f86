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
	if s.prediction.Score == nil {
		return nil
	}
	scores, raised := s.visibleScores()
	xs, ys := each(s.shown, func(i int) float64 { return float64(s.rows.ID(i) + 1) }), pick(scores, s.shown)
	axis := chart.Span(s.scoreLabel(), ys, []float64{0})

	c := s.histogram(axis, scores, 2, s.novel).counts(noveltyStyles...)
	c.Vertical(0, thresholdStyle)
	s.add("scores", "Novelty scores", c, "Rows that score below the threshold are flagged.", raised)

	c = &chart.Chart{X: chart.Span("row", xs), Y: axis}
	c.X.Unit = chart.Whole
	c.Horizontal(0, thresholdStyle)
	s.drawFlags(c, xs, ys)
	s.add("sequence", "Scores in the order of the rows", c, "A run of low scores is an episode, and a slope is drift.", raised, s.sampled(c, xs, ys))
	s.listUnusual("score", s.prediction.Score)
	return nil
}

// visibleScores raises scores so low that they would squeeze the normal ones against the threshold, and says so if it does.
func (s *study) visibleScores() (scores []float64, remark string) {
	const reach = 6 // in widths of the range that holds the threshold and the higher half of the scores
	scores = s.prediction.Score
	shown := pick(scores, s.shown)
	low, high := min(0, median(shown)), max(0, slices.Max(shown))
	floor := low - reach*(high-low)
	if !(floor < low) || slices.Min(shown) >= floor {
		return scores, ""
	}
	return each(scores, func(x float64) float64 { return max(x, floor) }), "Scores below " + words.Rounded(floor) + " are drawn at that value."
}

// drawFlags draws the shown rows, with the novel ones on top.
func (s *study) drawFlags(c *chart.Chart, xs, ys []float64) {
	flags := each(s.shown, s.novel)
	order := slices.SortedStableFunc(slices.Values(upTo(len(flags))), func(a, b int) int { return flags[a] - flags[b] })
	c.Dots(pick(xs, order), pick(ys, order), pick(flags, order), noveltyStyles...)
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
		add(strings.TrimPrefix(s.rows.Place(i), s.rows.Source+", "), words.Rounded(scores[i]), newCells(s.input, s.rows.Subset([]int{i})))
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
	view.drawRings()
	s.drawFlags(view.Chart, view.xs, view.ys)
	s.add("regions", title, view.Chart, caption, view.caption, s.ringCaption(view), s.sampled(view.Chart, view.xs, view.ys))
}
