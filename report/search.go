package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/kernfit/kernfit/internal/account"
	"github.com/kernfit/kernfit/internal/chart"
	"github.com/kernfit/kernfit/internal/words"
	"github.com/kernfit/kernfit/metrics"
)

// A setting is one that a search varied.
type setting struct {
	name   string
	levels []string // its distinct values, in ascending order where they are numbers
	level  []int    // each candidate's
}

// varied returns what differs between candidates, with the settings of the most values first.
func varied(candidates []account.Candidate) []setting {
	names, rows := account.Differences(candidates)
	settings := each(upTo(len(names)), func(j int) setting {
		cells := each(rows, func(row []string) string { return row[j] })
		levels := slices.Compact(slices.Sorted(slices.Values(cells)))
		slices.SortStableFunc(levels, func(a, b string) int { return cmp.Compare(number(a), number(b)) })
		return setting{
			name:   names[j],
			levels: each(levels, func(level string) string { return strconv.FormatFloat(number(level), 'g', 3, 64) }),
			level:  each(cells, func(cell string) int { return slices.Index(levels, cell) }),
		}
	})
	slices.SortStableFunc(settings, func(a, b setting) int { return cmp.Compare(len(b.levels), len(a.levels)) })
	return settings
}

// number reads one that a spec has written.
func number(text string) float64 {
	x, _ := strconv.ParseFloat(text, 64)
	return x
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
	x, y := settings[0], setting{levels: []string{""}, level: make([]int, len(family))}
	if len(settings) > 1 {
		y = settings[1]
	}
	slices.Reverse(y.levels) // names run from the top
	c := &chart.Chart{X: chart.Named(x.name, x.levels), Y: chart.Named(y.name, y.levels), Note: "Cross-validated " + metric.Title + "; darker is better"}
	if len(settings) == 1 {
		c.Y.Min, c.Y.Max = -1.5, 1.5
	}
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
	if len(family) < len(ranked) {
		caption += fmt.Sprintf(" Not shown: %s of another form.", words.Count(len(ranked)-len(family), "candidate"))
	}
	s.add("search", "The search", c, "Each tile is a setting that was tried. A broad dark patch means that the exact choice matters little.", caption)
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
	axis := chart.Axis{Label: "cross-validated " + metric.Title}
	if metric.Share {
		axis.Unit = chart.Percent
	}
	c := bars(axis, distinctParts(each(top, func(c account.Candidate) string { return c.Spec })),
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
	return each(specs, func(spec string) string { return "…" + spec[shared:] })
}
