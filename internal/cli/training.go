package cli

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/metrics"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/spec"
	"github.com/kernfit/kernfit/table"
	"github.com/kernfit/kernfit/tune"
)

// trainingFlags are those that fit and cv share.
type trainingFlags struct {
	spec, metric string
	folds        int
	read         table.Options
}

func (f *trainingFlags) addTo(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVarP(&f.spec, "model", "m", "", "the `SPEC` of the model; see kernfit spec (default: chosen from the data)")
	flags.StringVar(&f.read.Target, "target", "", "the `COL` to predict (default: the last)")
	flags.StringSliceVar(&f.read.Ignore, "ignore", nil, "`COLS` that are not inputs")
	flags.StringSliceVar(&f.read.Text, "text", nil, "`COLS` to read as categories or text, though they hold numbers")
	flags.StringVar(&f.read.Weight, "weight", "", "the `COL` that says how many times each row counts")
	flags.StringVar(&f.metric, "metric", "", "choose a model by `NAME`: "+strings.Join(metrics.Names(), ", "))
	flags.IntVar(&f.folds, "folds", 0, "cross-validate on `N` folds (default 5)")
	flags.StringVar(&f.read.Group, "group", "", "keep rows with the same `COL` in one fold")
	flags.StringVar(&f.read.Time, "time", "", "validate each row by those with an earlier `COL`")
	command.MarkFlagsMutuallyExclusive("group", "time")
	completeFlag(command, "model", completeSpec)
	completeColumns(command, "target", "ignore", "text", "weight", "group", "time")
	completeWords(command, "metric", metrics.Names()...)
	completeWords(command, "folds")
	addDialectFlags(command, &f.read.Dialect)
}

// A training is an estimator with its rows, ready to fit.
type training struct {
	estimator model.Estimator
	metric    metrics.Metric
	rows      *table.Table
	source    string
	reading   time.Duration
	parsed    time.Time // when reading ended, and so fitting began
}

// prepare reads the spec before the data, so that a mistake in it shows at once.
func (a *app) prepare(ctx context.Context, path string, f trainingFlags) (t training, err error) {
	if f.metric != "" {
		if t.metric, err = metrics.Named(f.metric); err != nil {
			return t, err
		}
	}
	if f.spec != "" {
		if t.estimator, err = spec.ParseSeeded(f.spec, a.seed); err != nil {
			return t, err
		}
		f.read.NoTarget = !t.estimator.Task().Supervised() && f.read.Target == ""
	}
	if t.rows, t.reading, err = a.read(ctx, path, f.read); err != nil {
		return t, err
	}
	t.source, t.parsed = sourceName(path), time.Now()
	if f.spec == "" {
		return t, data.Invalid("give a model with -m")
	}
	return t, t.steer(ctx, f)
}

// steer gives a search the metric and the folds that its spec leaves out.
func (t *training) steer(ctx context.Context, f trainingFlags) (err error) {
	task := t.estimator.Task()
	if f.metric != "" && t.metric.Task != task {
		return data.Invalid("--metric %s is for %s, but the task is %s", f.metric, t.metric.Task, task)
	}
	search, searches := t.estimator.(tune.Search)
	if searches {
		search.Metric, search.Folds = cmp.Or(search.Metric, t.metric.Name), cmp.Or(search.Folds, f.folds)
		t.estimator = search
	}
	if f.metric == "" {
		t.metric = metrics.Default(task)
		if search.Metric != "" {
			t.metric, err = metrics.Named(search.Metric)
		}
	}
	return err
}

func (t training) describe(r *report) {
	r.set("read_seconds", t.reading.Seconds())
	r.line("Data", "%s, %s", t.source, count(t.rows.Len(), "row"))
}
