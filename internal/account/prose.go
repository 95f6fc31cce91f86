package account

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/internal/words"
	"github.com/kernfit/kernfit/metrics"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/spec"
)

// Introduction says in a few sentences what the model does, and what it learned from.
func (d Description) Introduction() string {
	target := cmp.Or(words.Listing(d.Input.Targets), d.Input.Target, "the target")
	purpose := "says how likely a row is, going by"
	switch d.Estimator.Task() {
	case model.Classification:
		classes := words.Count(len(d.Classes), "class")
		if len(d.Classes) == 2 {
			classes = strings.Join(d.Classes, " or ")
		}
		purpose = fmt.Sprintf("predicts %s (%s) from", target, classes)
	case model.Regression:
		purpose = fmt.Sprintf("predicts %s from", target)
	case model.Novelty:
		purpose = "flags rows that are unlike those it has seen, going by"
	}
	text := fmt.Sprintf("This model %s %s.", purpose, d.columns())
	switch {
	case d.Rows == 0: // a model from another tool does not know
		return text
	case len(d.Candidates) > 1:
		return fmt.Sprintf("%s It was fitted to %s, with the best of the %s that were tried.", text, words.Count(d.Rows, "row"), words.Count(len(d.Candidates), "setting"))
	}
	return fmt.Sprintf("%s It was fitted to %s.", text, words.Count(d.Rows, "row"))
}

// Method returns the name of the model inside all of m's wrappers, with what the command spec says of it.
func Method(m model.Model) string {
	for wrapper, wraps := m.(model.Wrapper); wraps; wrapper, wraps = m.(model.Wrapper) {
		m = wrapper.Unwrap()
	}
	name, _, _ := strings.Cut(spec.Format(m.Estimator()), "(")
	names := spec.Names()
	if k := slices.IndexFunc(names, func(n spec.Name) bool { return n.Name == name && n.Kind == spec.Model }); k >= 0 {
		return name + ": " + names[k].Summary
	}
	return name
}

// baseline says what the trivial model of a supervised task does.
func baseline(scores *metrics.Report) string {
	if scores.Task == model.Classification {
		return fmt.Sprintf("always answers %s, the commonest class", scores.Confusion.Commonest())
	}
	return "always answers the mean"
}

// Verdict says how good the scores are. It goes on from an opening such as "On 200 rows".
func Verdict(opening string, scores *metrics.Report) string {
	if len(scores.Figures) == 0 {
		return opening + ", its score is not finite."
	}
	f := scores.Figures[0]
	value := Figure(f.Metric, &f.Value)
	if f.Name == metrics.NovelFraction.Name {
		return fmt.Sprintf("%s, %s are %s.", opening, value, f.Title)
	}
	if scores.Targets != nil {
		value += " on average over the targets"
	}
	if f.Baseline == nil || !scores.Task.Supervised() {
		return fmt.Sprintf("%s, its %s is %s.", opening, f.Title, value)
	}
	return fmt.Sprintf("%s, its %s is %s, against %s for a baseline that %s. %s",
		opening, f.Title, value, Figure(f.Metric, f.Baseline), baseline(scores), gain(f))
}

// gain sets the errors of a model beside those of the baseline, by accuracy or RMSE.
func gain(f metrics.Figure) string {
	switch {
	case !f.Better(f.Value, *f.Baseline):
		return "By that measure it is no better than the baseline."
	case !f.Share:
		return fmt.Sprintf("Its errors are %s smaller than the baseline's.", words.Percent(1 - f.Value / *f.Baseline))
	case f.Value == 1:
		return "It makes no mistake on these rows."
	}
	return fmt.Sprintf("It makes %s fewer mistakes than the baseline.", words.Percent(1-(1-f.Value)/(1-*f.Baseline)))
}
