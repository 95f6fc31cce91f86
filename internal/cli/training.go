package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit/auto"
	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/account"
	"github.com/kernfit/kernfit/internal/words"
	"github.com/kernfit/kernfit/metrics"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/spec"
	"github.com/kernfit/kernfit/table"
	"github.com/kernfit/kernfit/tune"
)

var tasks = []string{string(model.Classification), string(model.Regression), string(model.Novelty)}

// trainingFlags are those that fit and cv share.
type trainingFlags struct {
	spec, task, metric string
	folds              int
	read               table.Options
}

func (f *trainingFlags) addTo(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVarP(&f.spec, "model", "m", "", "the model's `SPEC`; see kernfit spec (default: chosen from the data)")
	flags.StringVar(&f.task, "task", "", "without --model, the `TASK`: "+strings.Join(tasks, ", "))
	flags.StringVar(&f.read.Target, "target", "", "the `COL` to predict, or for ridge several with commas (default: the last)")
	flags.StringSliceVar(&f.read.Ignore, "ignore", nil, "`COLS` that are not inputs")
	flags.StringSliceVar(&f.read.Text, "text", nil, "`COLS` to read as categories, though they hold numbers")
	flags.StringVar(&f.read.Weight, "weight", "", "the `COL` that says how many times each row counts")
	flags.StringVar(&f.metric, "metric", "", "score by `NAME`: "+strings.Join(metrics.Names(), ", "))
	flags.IntVar(&f.folds, "folds", 0, "cross-validate on `N` folds (default 5)")
	flags.StringVar(&f.read.Group, "group", "", "keep rows with the same `COL` in one fold")
	flags.StringVar(&f.read.Time, "time", "", "predict held-out rows only from those with an earlier `COL`")
	command.MarkFlagsMutuallyExclusive("model", "task")
	command.MarkFlagsMutuallyExclusive("group", "time")
	command.PreRunE = func(*cobra.Command, []string) error { return f.check(flags.Changed) }
	completeFlag(command, "model", completeSpec)
	completeColumns(command, "target", "ignore", "text", "weight", "group", "time")
	completeWords(command, "task", tasks...)
	completeWords(command, "metric", metrics.Names()...)
	completeWords(command, "folds")
	addVarianceFlag(command, &f.read)
	addDialectFlags(command, &f.read.Dialect)
}

func (f *trainingFlags) check(given func(flag string) bool) (err error) {
	switch {
	case given("task") && !slices.Contains(tasks, f.task):
		return data.Invalid("--task %s: use one of %s", f.task, strings.Join(tasks, ", "))
	case given("folds") && f.folds < 2:
		return data.Invalid("--folds %d: cross-validation takes 2 folds or more", f.folds)
	case given("metric"):
		_, err = metrics.Named(f.metric)
	}
	return err
}

// A training is an estimator with its rows, ready to fit.
type training struct {
	estimator model.Estimator
	searches  bool
	metric    metrics.Metric
	rows      *table.Table
	source    string
	reading   time.Duration
	parsed    time.Time // when reading ended, and so fitting began
}

// prepare reads the spec before the data, so that a mistake in it shows at once.
func (a *app) prepare(ctx context.Context, path string, f trainingFlags) (t training, err error) {
	t.estimator = auto.Recipe{Goal: model.Task(f.task), Seed: a.seed}
	if f.spec != "" {
		if t.estimator, err = spec.ParseSeeded(f.spec, a.seed); err != nil {
			return t, err
		}
	}
	// A target that is named is no input, even for a model that has no use for it.
	f.read.NoTarget = !t.estimator.Task().Supervised() && f.read.Target == ""
	if t.rows, t.reading, err = a.read(ctx, path, f.read); err != nil {
		return t, err
	}
	t.source, t.parsed = sourceName(path), time.Now()
	if t.estimator.Task().Supervised() {
		t.rows.Set = auto.Guard(ctx, t.rows.Set)
	}
	if recipe, ok := t.estimator.(auto.Recipe); ok && recipe.Goal == "" {
		recipe.Goal = auto.For(t.rows.Set).Goal
		t.estimator = recipe
	}
	return t, t.steer(f)
}

// steer gives a search the metric and the folds that its spec leaves out.
func (t *training) steer(f trainingFlags) (err error) {
	task, name := t.estimator.Task(), f.metric
	switch e := t.estimator.(type) {
	case tune.Search:
		e.Metric, e.Folds = cmp.Or(e.Metric, f.metric), cmp.Or(e.Folds, f.folds)
		t.estimator, t.searches, name = e, true, cmp.Or(f.metric, e.Metric)
	case auto.Recipe:
		e.Metric, e.Folds = cmp.Or(e.Metric, f.metric), cmp.Or(e.Folds, f.folds)
		t.estimator, t.searches, name = e, task.Supervised(), cmp.Or(f.metric, e.Metric)
	}
	if name == "" {
		t.metric = metrics.Default(task)
		return nil
	}
	if t.metric, err = metrics.Named(name); err == nil && !t.metric.Suits(task) {
		return data.Invalid("the metric %s is for %s, but the task is %s", name, t.metric.Task, task)
	}
	return err
}

func (t training) describe(r *account.Account) {
	r.Set("read_seconds", t.reading.Seconds())
	r.Line("Data", "%s, %s", t.source, words.Count(t.rows.Len(), "row"))
}
