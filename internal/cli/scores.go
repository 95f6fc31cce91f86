package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/kernfit/kernfit/data"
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

// describeScores adds what eval and cv have in common.
func describeScores(ctx context.Context, r *report, heading string, scores *metrics.Report) {
	r.set("rows", scores.Rows)
	r.set("task", scores.Task)
	baselines := map[string]float64{}
	r.set("baseline", baselines)
	figures := r.block(heading, "lr")
	if scores.Task.Supervised() {
		figures.add("", "model", "baseline")
	}
	for _, f := range scores.Figures {
		r.set(f.Name, f.Value)
		figures.add(f.Title, figure(f.Metric, &f.Value), figure(f.Metric, f.Baseline))
		if f.Baseline != nil {
			baselines[f.Name] = *f.Baseline
		}
	}
	switch scores.Task {
	case model.Regression:
		figures.note = "The baseline always answers the mean (for MAE, the median)."
		if scores.Targets != nil {
			figures.note += " Each figure is the mean over the targets."
			describeTargets(r, scores.Targets)
		}
		if f, ok := scores.Figure(metrics.Coverage); ok {
			r.set(fmt.Sprintf("coverage%.6g", 100*scores.MeantCoverage), f.Value)
			figures.note += fmt.Sprintf(" The intervals are meant to cover %.6g%%.", 100*scores.MeantCoverage)
		}
	case model.Classification:
		figures.note = fmt.Sprintf("The baseline always answers %s, the commonest class.", scores.Confusion.Commonest())
		describeClasses(r, scores.Classes)
		describeConfusion(r, scores.Confusion)
		if unseen := scores.Confusion.Unseen(); len(unseen) > 0 {
			job.Notice(ctx, "rows of classes that the model never saw count as wrong: %s", listing(unseen))
		}
	}
}

// figure formats a value of m, or nothing for nil.
func figure(m metrics.Metric, value *float64) string {
	switch {
	case value == nil:
		return ""
	case m.Share:
		return percent(*value)
	case m.Task == model.Classification || m.HigherIsBetter:
		return fmt.Sprintf("%.3f", *value)
	}
	return rounded(*value)
}

func describeTargets(r *report, targets []metrics.TargetReport) {
	b, values := r.block("By target", "lr"), map[string]map[string]float64{}
	columns := []metrics.Metric{metrics.RMSE, metrics.MAE, metrics.R2}
	b.add("", columns[0].Title, columns[1].Title, columns[2].Title)
	for _, t := range targets {
		row := []string{clip(t.Target, widestName), "-", "-", "-"}
		values[t.Target] = map[string]float64{}
		for _, f := range t.Figures {
			values[t.Target][f.Name] = f.Value
			if k := slices.IndexFunc(columns, func(m metrics.Metric) bool { return m.Name == f.Name }); k >= 0 {
				row[1+k] = figure(f.Metric, &f.Value)
			}
		}
		b.add(row...)
	}
	r.set("per_target", values)
}

// nameTargets adds the name of the target, or those of several.
func nameTargets(r *report, input data.Schema) {
	if input.Targets != nil {
		r.set("targets", input.Targets)
		r.line("Targets", "%s", listing(input.Targets))
	} else if input.Target != "" {
		r.fact("target", "Target", input.Target)
	}
}

func describeClasses(r *report, classes []metrics.ClassReport) {
	r.set("per_class", classes)
	b := r.block("By class", "lr")
	b.add("", "rows", "precision", "recall", "F1")
	for _, c := range classes[:min(len(classes), listedClasses)] {
		b.add(clip(c.Class, widestName), amount(c.Weight),
			cmp.Or(figure(metrics.Accuracy, c.Precision), "-"), cmp.Or(figure(metrics.Accuracy, c.Recall), "-"), cmp.Or(figure(metrics.F1, c.F1), "-"))
	}
	if len(classes) > listedClasses {
		b.note = fmt.Sprintf("--json lists all %s.", count(len(classes), "class"))
	}
}

func describeConfusion(r *report, c *metrics.Confusion) {
	r.set("confusion", c)
	if len(c.Classes) > matrixClasses {
		describeErrors(r, c)
		return
	}
	b := r.block("Confusion matrix", "lr")
	header := []string{`true \ predicted`}
	for _, class := range c.Classes[:len(c.Counts[0])] {
		header = append(header, clip(class, 96/len(c.Classes)))
	}
	b.add(header...)
	for k, counts := range c.Counts {
		row := []string{clip(c.Classes[k], widestName)}
		for _, n := range counts {
			row = append(row, amount(n))
		}
		b.add(row...)
	}
}

// describeErrors lists the largest cells off the diagonal of a matrix that is too wide to read.
func describeErrors(r *report, c *metrics.Confusion) {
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
	b := r.block("Commonest mistakes", "llr")
	b.add("true", "predicted", "rows")
	for _, e := range cells[:min(len(cells), listedErrors)] {
		b.add(clip(c.Classes[e.actual], widestName), clip(c.Classes[e.predicted], widestName), amount(rows(e)))
	}
	b.note = "--json has the whole confusion matrix."
}
