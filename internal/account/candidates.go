package account

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"sync"

	"github.com/kernfit/kernfit/internal/words"
	"github.com/kernfit/kernfit/metrics"
	"github.com/kernfit/kernfit/spec"
)

// A Candidate is an entry of a search as scripts get it. One that failed has a null score.
type Candidate struct {
	Spec    string   `json:"spec"`
	Score   *float64 `json:"score"`
	Share   float64  `json:"share"`
	Failure string   `json:"failure,omitempty"`
}

// metric returns the one of the held-out score.
func (d Description) metric() metrics.Metric {
	if d.Validation != nil {
		if m, err := metrics.Named(d.Validation.Metric); err == nil {
			return m
		}
	}
	return metrics.Default(d.Estimator.Task())
}

// Search returns the metric that the search went by, and its candidates with the best first.
func (d Description) Search() (metrics.Metric, []Candidate) {
	m := d.metric()
	if v := d.Validation; v != nil {
		if searched, err := metrics.Named(v.SearchMetric); err == nil {
			m = searched
		}
	}
	ranked := d.tried()
	slices.SortStableFunc(ranked, func(a, b Candidate) int { return a.compare(b, m) })
	return m, ranked
}

func (d Description) tried() []Candidate {
	list := make([]Candidate, len(d.Candidates))
	for k, c := range d.Candidates {
		list[k] = Candidate{Spec: spec.Format(c.Estimator), Share: c.Share, Failure: c.Failure}
		if c.Failure == "" {
			list[k].Score = &c.Score
		}
	}
	return list
}

func (d Description) candidates(r *Account) {
	if len(d.Candidates) == 0 {
		return
	}
	r.Set("candidates", d.tried())
	m, ranked := d.Search()
	shown := ranked
	if !d.Complete {
		shown = slices.DeleteFunc(slices.Clone(ranked), func(c Candidate) bool { return c.Score != nil && c.Share < ranked[0].Share })
	}
	b := r.Block(fmt.Sprintf("Search of %s, best first", words.Count(len(ranked), "candidate")), "rl")
	header, settings := Differences(shown)
	b.Add(slices.Concat([]string{m.Title}, header)...)
	for k, c := range shown {
		b.Add(slices.Concat([]string{cmp.Or(Figure(m, c.Score), "failed")}, settings[k], []string{c.remark()})...)
	}
	if dropped := len(ranked) - len(shown); dropped > 0 {
		b.Note = fmt.Sprintf("%d more fell behind on part of the data; inspect lists them.", dropped)
	}
}

// compare puts first those that were tried on more of the data, and of those the better.
func (c Candidate) compare(other Candidate, m metrics.Metric) int {
	merit := func(c Candidate) []float64 {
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

func (c Candidate) remark() string {
	if c.Score != nil && c.Share < 1 {
		return fmt.Sprintf("on %.0f%% of the data", max(1, 100*c.Share))
	}
	return c.Failure
}

// setting matches a named number in a spec.
var setting = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(\w+)=(-?[\d.]+(?:e[-+]?\d+)?|inf)\b`) })

// Like reports whether two candidates differ in numbers only.
func (c Candidate) Like(other Candidate) bool {
	return setting().ReplaceAllString(c.Spec, "$1") == setting().ReplaceAllString(other.Spec, "$1")
}

// Differences returns a column for each number that differs between the specs,
// or the whole specs where they differ in more than numbers.
func Differences(candidates []Candidate) (header []string, rows [][]string) {
	rows = make([][]string, len(candidates))
	if len(candidates) == 1 || slices.ContainsFunc(candidates, func(c Candidate) bool { return !c.Like(candidates[0]) }) {
		for k, c := range candidates {
			rows[k] = []string{c.Spec}
		}
		return []string{"spec"}, rows
	}
	matches := make([][][]string, len(candidates))
	for k, c := range candidates {
		matches[k] = setting().FindAllStringSubmatch(c.Spec, -1)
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
