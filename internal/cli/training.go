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
	"github.com/kernfit/kernfit/shard"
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
	// The rows are in memory, or else they stay in shards.
	rows    *table.Table
	shards  *shard.Set
	source  string
	reading time.Duration
	parsed  time.Time // when reading ended, and so fitting began
}

// withTraining calls run once the rows are read. It reads the spec before them, so that a mistake in it shows at once.
// Shards are joined in memory, unless inParts is set and the estimator can take them so.
func (a *app) withTraining(ctx context.Context, path string, f trainingFlags, inParts bool, run func(context.Context, training) error) (err error) {
	t := training{estimator: auto.Recipe{Goal: model.Task(f.task), Seed: a.seed}, source: sourceName(path)}
	if f.spec != "" {
		if t.estimator, err = spec.ParseSeeded(f.spec, a.seed); err != nil {
			return err
		}
	}
	// A target that is named is no input, even for a model that has no use for it.
	f.read.NoTarget = !t.estimator.Task().Supervised() && f.read.Target == ""
	f.read.Classify = t.estimator.Task() == model.Classification
	auto.Adjust(t.estimator, func(r *auto.Recipe) { f.read.Classify = r.Goal == model.Classification })
	began := time.Now()
	proceed := func(ctx context.Context) error {
		t.reading, t.parsed = time.Since(began), time.Now()
		if err := t.settle(ctx, f); err != nil {
			return err
		}
		return run(ctx, t)
	}
	files, err := a.shardsOf(ctx, path)
	if err != nil {
		return err
	}
	if files == nil {
		if t.rows, _, err = a.read(ctx, path, f.read); err != nil {
			return err
		}
		return proceed(ctx)
	}
	return withShards(ctx, files, f.read, func(ctx context.Context, shards *shard.Set) error {
		if err := t.take(ctx, shards, inParts); err != nil {
			return err
		}
		return proceed(ctx)
	})
}

func (t *training) take(ctx context.Context, shards *shard.Set, inParts bool) (err error) {
	switch {
	case !inParts:
		t.rows, err = join(ctx, shards, "name fewer files; fit can take more, and --test scores its model")
	case shard.Divides(ctx, t.estimator, shards):
		t.shards = shards
	default:
		t.rows, err = join(ctx, shards, shard.Advice)
	}
	return err
}

// settle fills in what depends on the rows and the flags.
func (t *training) settle(ctx context.Context, f trainingFlags) error {
	if t.rows != nil && t.estimator.Task().Supervised() {
		t.rows.Set = auto.Guard(ctx, t.rows.Set, t.rows.Kept...)
	}
	if t.rows != nil {
		t.rows.X.Freeze()
		t.estimator = auto.Settle(t.estimator, t.rows.Set)
	}
	return t.steer(f)
}

func (t training) train(ctx context.Context) (model.Model, error) {
	if t.shards != nil {
		return shard.Train(ctx, t.estimator, t.shards)
	}
	return t.estimator.Train(ctx, t.rows.Set)
}

// steer gives a search the metric and the folds that its spec leaves out.
func (t *training) steer(f trainingFlags) (err error) {
	goal, name := t.estimator.Task(), f.metric
	if e, ok := t.estimator.(tune.Search); ok {
		e.Metric, e.Folds = cmp.Or(e.Metric, f.metric), cmp.Or(e.Folds, f.folds)
		t.estimator, t.searches, name = e, true, cmp.Or(f.metric, e.Metric)
	}
	t.estimator = auto.Adjust(t.estimator, func(r *auto.Recipe) {
		r.Metric, r.Folds = cmp.Or(r.Metric, f.metric), cmp.Or(r.Folds, f.folds)
		t.searches, name = goal.Supervised(), cmp.Or(f.metric, r.Metric)
	})
	if name == "" {
		t.metric = metrics.Default(goal)
		return nil
	}
	if t.metric, err = metrics.Named(name); err == nil && !t.metric.Suits(goal) {
		return data.Invalid("the metric %s is for %s, but the task is %s", name, t.metric.Task, goal)
	}
	return err
}

func (t training) describe(r *account.Account) {
	r.Set("read_seconds", t.reading.Seconds())
	var rows interface{ Len() int } = t.rows
	if t.shards != nil {
		rows = t.shards
	}
	r.Line("Data", "%s, %s", t.source, words.Count(rows.Len(), "row"))
}
