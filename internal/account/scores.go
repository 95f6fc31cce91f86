package account

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/words"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/metrics"
	"github.com/kernfit/kernfit/model"
)

// Text shows only as much as fits a screen; JSON has everything.
const (
	matrixClasses = 12
	listedClasses = 40
	listedErrors  = 10
)

// AddScores adds what eval and cv have in common.
func AddScores(ctx context.Context, r *Account, heading string, scores *metrics.Report) {
	r.Set("rows", scores.Rows)
	r.Set("task", scores.Task)
	baselines := map[string]float64{}
	r.Set("baseline", baselines)
	figures := r.Block(heading, "lr")
	if scores.Task.Supervised() {
		figures.Add("", "model", "baseline")
	}
	for _, f := range scores.Figures {
		r.Set(f.Name, f.Value)
		figures.Add(f.Title, Figure(f.Metric, &f.Value), Figure(f.Metric, f.Baseline))
		if f.Baseline != nil {
			baselines[f.Name] = *f.Baseline
		}
	}
	switch scores.Task {
	case model.Regression:
		figures.Note = "The baseline " + baseline(scores) + " (for MAE, the median)."
		if scores.Targets != nil {
			figures.Note += " Each figure is the mean over the targets."
			describeTargets(r, scores.Targets)
		}
		if f, ok := scores.Figure(metrics.Coverage); ok {
			r.Set(fmt.Sprintf("coverage%.6g", 100*scores.MeantCoverage), f.Value)
			figures.Note += fmt.Sprintf(" The intervals are meant to cover %.6g%%.", 100*scores.MeantCoverage)
		}
	case model.Density:
		if _, ok := scores.Figure(metrics.MeanLogDensity); !ok {
			figures.Add(metrics.MeanLogDensity.Title, "-∞")
			job.Notice(ctx, "the density is 0 at some rows, which lie beyond a bound or beyond every window; the gaussian window has no end")
		}
	case model.Classification:
		figures.Note = "The baseline " + baseline(scores) + "."
		if scores.Positive != "" {
			r.Set("positive", scores.Positive)
			figures.Note += " The positive class is " + scores.Positive + "."
		}
		describeClasses(r, scores.Classes)
		describeConfusion(r, scores.Confusion)
		if unseen := scores.Confusion.Unseen(); len(unseen) > 0 {
			job.Notice(ctx, "rows of classes that the model never saw count as wrong: %s", words.Listing(unseen))
		}
	}
}

// Figure formats a value of m, or nothing for nil.
func Figure(m metrics.Metric, value *float64) string {
	switch {
	case value == nil:
		return ""
	case m.Share:
		return words.Percent(*value)
	case m.Task == model.Classification || m.HigherIsBetter && *value > -1e4:
		return fmt.Sprintf("%.3f", *value)
	}
	return words.Rounded(*value)
}

func describeTargets(r *Account, targets []metrics.TargetReport) {
	b, values := r.Block("By target", "lr"), map[string]map[string]float64{}
	columns := []metrics.Metric{metrics.RMSE, metrics.MAE, metrics.R2}
	b.Add("", columns[0].Title, columns[1].Title, columns[2].Title)
	for _, t := range targets {
		row := []string{words.Clip(t.Target, words.WidestName), "-", "-", "-"}
		values[t.Target] = map[string]float64{}
		for _, f := range t.Figures {
			values[t.Target][f.Name] = f.Value
			if k := slices.IndexFunc(columns, func(m metrics.Metric) bool { return m.Name == f.Name }); k >= 0 {
				row[1+k] = Figure(f.Metric, &f.Value)
			}
		}
		b.Add(row...)
	}
	r.Set("per_target", values)
}

// nameTargets adds the name of the target, or those of several.
func nameTargets(r *Account, input data.Schema) {
	if input.Targets != nil {
		r.Set("targets", input.Targets)
		r.Line("Targets", "%s", words.Listing(input.Targets))
	} else if input.Target != "" {
		r.Fact("target", "Target", input.Target)
	}
}

func describeClasses(r *Account, classes []metrics.ClassReport) {
	r.Set("per_class", classes)
	b := r.Block("By class", "lr")
	b.Add("", "rows", "precision", "recall", "F1")
	for _, c := range classes[:min(len(classes), listedClasses)] {
		b.Add(words.Clip(c.Class, words.WidestName), words.Amount(c.Weight),
			cmp.Or(Figure(metrics.Accuracy, c.Precision), "-"), cmp.Or(Figure(metrics.Accuracy, c.Recall), "-"), cmp.Or(Figure(metrics.F1, c.F1), "-"))
	}
	if len(classes) > listedClasses {
		b.Note = fmt.Sprintf("--json lists all %s.", words.Count(len(classes), "class"))
	}
}

func describeConfusion(r *Account, c *metrics.Confusion) {
	r.Set("confusion", c)
	if len(c.Classes) > matrixClasses {
		describeErrors(r, c)
		return
	}
	b := r.Block("Confusion matrix", "lr")
	header := []string{`true \ predicted`}
	for _, class := range c.Classes[:len(c.Counts[0])] {
		header = append(header, words.Clip(class, 96/len(c.Classes)))
	}
	b.Add(header...)
	for k, counts := range c.Counts {
		row := []string{words.Clip(c.Classes[k], words.WidestName)}
		for _, n := range counts {
			row = append(row, words.Amount(n))
		}
		b.Add(row...)
	}
}

// describeErrors lists the largest cells off the diagonal of a matrix that is too wide to read.
func describeErrors(r *Account, c *metrics.Confusion) {
	type cell struct{ actual, predicted int }
	var cells []cell
	for actual, counts := range c.Counts {
		for predicted, n := range counts {
			if n > 0 && actual != predicted {
				cells = append(cells, cell{actual, predicted})
			}
		}
	}
	if len(cells) == 0 {
		return
	}
	rows := func(e cell) float64 { return c.Counts[e.actual][e.predicted] }
	slices.SortStableFunc(cells, func(a, b cell) int { return cmp.Compare(rows(b), rows(a)) })
	b := r.Block("Commonest mistakes", "llr")
	b.Add("true", "predicted", "rows")
	for _, e := range cells[:min(len(cells), listedErrors)] {
		b.Add(words.Clip(c.Classes[e.actual], words.WidestName), words.Clip(c.Classes[e.predicted], words.WidestName), words.Amount(rows(e)))
	}
	b.Note = "--json has the whole confusion matrix."
}
