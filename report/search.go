package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/kernfit/kernfit/internal/account"
	"github.com/kernfit/kernfit/internal/chart"
	"github.com/kernfit/kernfit/internal/words"
	"github.com/kernfit/kernfit/metrics"
)

// A setting is one that a search varied.
type setting struct {
	name   string
	levels []string // its distinct values, in ascending order
	level  []int    // each candidate's
}

// varied returns what differs between candidates, with the settings of the most values first.
func varied(candidates []account.Candidate) []setting {
	names, rows := account.Differences(candidates)
	settings := each(upTo(len(names)), func(j int) setting {
		return newSetting(names[j], each(rows, func(row []string) float64 {
			x, _ := strconv.ParseFloat(row[j], 64) // a spec has written it
			return x
		}))
	})
	slices.SortStableFunc(settings, func(a, b setting) int { return cmp.Compare(len(b.levels), len(a.levels)) })
	return settings
}

// newSetting takes values that nearly agree as one level, if there are many: the stages of an automatic search do not share a grid.
func newSetting(name string, values []float64) setting {
	const roomyLevels, near = 7, 0.06
	levels := slices.Compact(present(values))
	if len(levels) > roomyLevels && levels[len(levels)-1] > 10*levels[0] {
		levels = slices.CompactFunc(levels, func(a, b float64) bool { return math.Abs(a-b) < near*min(a, b) })
	}
	return setting{
		name:   name,
		levels: each(levels, func(x float64) string { return strconv.FormatFloat(x, 'g', 3+2*indicator(x >= 999.5 && x < 1e5), 64) }),
		level: each(values, func(x float64) int {
			above, found := slices.BinarySearch(levels, x)
			return above - indicator(!found)
		}),
	}
}

func (s *study) addSearch() {
	metric, ranked := s.description.Search()
	ranked = slices.DeleteFunc(ranked, func(c account.Candidate) bool { return c.Score == nil })
	if len(ranked) < 2 {
		return
	}
	family := slices.DeleteFunc(slices.Clone(ranked), func(c account.Candidate) bool { return !c.Like(ranked[0]) })
	settings := varied(family)
	if len(family) < 2 || len(settings) == 0 {
		s.addRanking(metric, ranked)
		return
	}
	others := ""
	if len(family) < len(ranked) {
		others = fmt.Sprintf("Not shown: %s of another form.", words.Count(len(ranked)-len(family), "candidate"))
	}
	if len(settings) == 1 {
		s.addSweep(metric, family, settings[0], others)
	} else {
		s.addHeatMap(metric, family, settings, others)
	}
}

func scoreAxis(axis chart.Axis, metric metrics.Metric) chart.Axis {
	if axis.Label = "cross-validated " + metric.Title; metric.Share {
		axis.Unit = chart.Percent
	}
	return axis
}

// addSweep draws the score along the one setting that was varied.
func (s *study) addSweep(metric metrics.Metric, family []account.Candidate, x setting, remark string) {
	xs, ys := each(x.level, func(k int) float64 { return float64(k) }), each(family, func(c account.Candidate) float64 { return *c.Score })
	c := &chart.Chart{X: chart.Named(x.name, x.levels), Y: scoreAxis(chart.Span("", ys), metric)}
	kinds := each(family, func(other account.Candidate) int { return indicator(other.Share < family[0].Share) })
	full := slices.DeleteFunc(upTo(len(family)), func(k int) bool { return kinds[k] > 0 })
	slices.SortFunc(full, func(a, b int) int { return x.level[a] - x.level[b] })
	c.Line(pick(xs, full), pick(ys, full), rowStyle)
	kinds[0] = 2
	c.Dots(xs, ys, kinds, named(rowStyle, "tried"), chart.Style{Name: "on part of the data", Colour: chart.Grey, Shape: chart.Ring}, named(alertStyle, "best"))
	s.add("search", "The search", c, "If the best is at an end, a value further out may do better still.", remark)
}

// addHeatMap draws the scores over the first two settings.
func (s *study) addHeatMap(metric metrics.Metric, family []account.Candidate, settings []setting, remark string) {
	x, y := settings[0], settings[1]
	slices.Reverse(y.levels) // names run from the top
	c := &chart.Chart{X: chart.Named(x.name, x.levels), Y: chart.Named(y.name, y.levels), Note: "Cross-validated " + metric.Title + "; darker is better"}
	caption, drawn := "", map[[2]int]bool{}
	for k, candidate := range family {
		at, side := [2]int{x.level[k], len(y.levels) - 1 - y.level[k]}, 0.96
		if drawn[at] {
			continue
		}
		label := account.Figure(metric, candidate.Score)
		if drawn[at] = true; candidate.Share < family[0].Share {
			side, label, caption = 0.55, "", "Small tiles were tried on part of the data only, and empty places not at all."
		}
		c.Tile(chart.Cell(at[0], at[1], side), standing(metric, family, *candidate.Score), label)
	}
	c.Frame(chart.Cell(x.level[0], len(y.levels)-1-y.level[0], 0.96), chart.Style{Name: "best", Colour: chart.Orange})
	if len(settings) > 2 {
		caption += " Each tile is the best over the other settings."
	}
	s.add("search", "The search", c, "Each tile is a setting that was tried. A broad dark patch means that the exact choice matters little.", caption, remark)
}

// standing shades a score by the share of candidates that it equals or beats, so that one bad score does not make the rest look alike.
func standing(metric metrics.Metric, candidates []account.Candidate, score float64) float64 {
	matched := 0
	for _, c := range candidates {
		matched += indicator(!metric.Better(*c.Score, score))
	}
	return 0.05 + 0.95*float64(matched)/float64(len(candidates))
}

// addRanking compares candidates that differ in more than numbers.
func (s *study) addRanking(metric metrics.Metric, ranked []account.Candidate) {
	top := ranked[:min(len(ranked), mostBars)]
	c := bars(scoreAxis(chart.Axis{}, metric), distinctParts(each(top, func(c account.Candidate) string { return c.Spec })),
		each(top, func(c account.Candidate) float64 { return *c.Score }), rowStyle, rowStyle)
	s.add("search", "The search", c, "The candidates, best first. The table below has their whole specs.")
}

// distinctParts drops the names and settings that all specs start with, which would take the room of what tells them apart.
func distinctParts(specs []string) []string {
	shared := 0
	for k, letter := range specs[0] {
		if slices.ContainsFunc(specs, func(other string) bool { return len(other) <= k+1 || other[k] != specs[0][k] }) {
			break
		}
		if letter == '(' || letter == ' ' || letter == '=' {
			shared = k + 1
		}
	}
	if shared == 0 {
		return specs
	}
	return each(specs, func(spec string) string { return "…" + strings.TrimRight(spec[shared:], ")") + "…" })
}
