package account

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/kernfit/kernfit/internal/words"
	"github.com/kernfit/kernfit/metrics"
	"github.com/kernfit/kernfit/spec"
)

// A candidate is an entry of a search as scripts get it. One that failed has a null score.
type candidate struct {
	Spec    string   `json:"spec"`
	Score   *float64 `json:"score"`
	Share   float64  `json:"share"`
	Failure string   `json:"failure,omitempty"`
}

// metric returns the one that the search went by.
func (d Description) metric() metrics.Metric {
	if d.Validation != nil {
		if m, err := metrics.Named(d.Validation.Metric); err == nil {
			return m
		}
	}
	return metrics.Default(d.Estimator.Task())
}

func (d Description) candidates(r *Account) {
	if len(d.Candidates) == 0 {
		return
	}
	list := make([]candidate, len(d.Candidates))
	for k, c := range d.Candidates {
		list[k] = candidate{Spec: spec.Format(c.Estimator), Share: c.Share, Failure: c.Failure}
		if c.Failure == "" {
			list[k].Score = &c.Score
		}
	}
	r.Set("candidates", list)

	m := d.metric()
	if v := d.Validation; v != nil {
		if searched, err := metrics.Named(v.SearchMetric); err == nil {
			m = searched
		}
	}
	ranked := slices.Clone(list)
	slices.SortStableFunc(ranked, func(a, b candidate) int { return a.compare(b, m) })
	shown := ranked
	if !d.Complete {
		shown = slices.DeleteFunc(slices.Clone(ranked), func(c candidate) bool { return c.Score != nil && c.Share < ranked[0].Share })
	}
	b := r.Block(fmt.Sprintf("Search of %s, best first", words.Count(len(list), "candidate")), "rl")
	header, settings := differences(shown)
	b.Add(slices.Concat([]string{m.Title}, header)...)
	for k, c := range shown {
		b.Add(slices.Concat([]string{cmp.Or(Figure(m, c.Score), "failed")}, settings[k], []string{c.remark()})...)
	}
	if dropped := len(list) - len(shown); dropped > 0 {
		b.Note = fmt.Sprintf("%d more fell behind on part of the data; inspect lists them.", dropped)
	}
}

// compare puts first those that were tried on more of the data, and of those the better.
func (c candidate) compare(other candidate, m metrics.Metric) int {
	merit := func(c candidate) []float64 {
		switch {
		case c.Score == nil:
			return nil
		case m.HigherIsBetter:
			return []float64{c.Share, *c.Score}
		}
		return []float64{c.Share, -*c.Score}
	}
	return slices.Compare(merit(other), merit(c))
}

func (c candidate) remark() string {
	if c.Score != nil && c.Share < 1 {
		return fmt.Sprintf("on %.0f%% of the data", max(1, 100*c.Share))
	}
	return c.Failure
}

// differences returns a column for each number that differs between the specs,
// or the whole specs where they differ in more than numbers.
func differences(candidates []candidate) (header []string, rows [][]string) {
	setting := regexp.MustCompile(`(\w+)=(-?[\d.]+(?:e[-+]?\d+)?|inf)\b`)
	shape := func(c candidate) string { return setting.ReplaceAllString(c.Spec, "$1") }
	rows = make([][]string, len(candidates))
	if len(candidates) == 1 || slices.ContainsFunc(candidates, func(c candidate) bool { return shape(c) != shape(candidates[0]) }) {
		for k, c := range candidates {
			rows[k] = []string{c.Spec}
		}
		return []string{"spec"}, rows
	}
	matches := make([][][]string, len(candidates))
	for k, c := range candidates {
		matches[k] = setting.FindAllStringSubmatch(c.Spec, -1)
	}
	for j, first := range matches[0] {
		if slices.ContainsFunc(matches, func(other [][]string) bool { return other[j][2] != first[2] }) {
			header = append(header, first[1])
			for k := range rows {
				rows[k] = append(rows[k], matches[k][j][2])
			}
		}
	}
	return header, rows
}
