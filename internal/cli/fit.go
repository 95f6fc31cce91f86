package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit/internal/account"
	"github.com/kernfit/kernfit/internal/words"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/table"
)

type fitFlags struct {
	trainingFlags
	output, test string
}

func (a *app) fitCommand() *cobra.Command {
	var f fitFlags
	command := &cobra.Command{
		Use:   "fit DATA",
		Short: "Fit a model to a table or a LIBSVM file",
		Long: `Fit learns a model from DATA, a file or - for standard input, and says what it did.
DATA may also be a folder or a quoted pattern of shards, which need not fit in memory together.
Without --model it picks the task from the target, prepares the columns and searches for good settings.`,
		Example: `  kernfit fit patients.csv -o risk.kf
  kernfit fit train.csv --target price --ignore id --test test.csv
  kernfit fit train.libsvm -m 'svc(c=10, kernel=rbf(gamma=0.5))' -o model.kf
  kernfit fit train.csv -m 'standardize | svc(c={1,10,100}, kernel=rbf(gamma=auto))'
  kernfit fit normal.csv -m 'calibrate(oneclass, false_alarm=0.01)' -o watch.kf`,
		Args:              operands("DATA"),
		ValidArgsFunction: completeFiles(1),
		RunE:              a.divided(func(ctx context.Context, args []string) error { return a.fit(ctx, args[0], f) }),
	}
	command.Flags().StringVarP(&f.output, "output", "o", "", "save the model as `FILE`")
	command.Flags().StringVar(&f.test, "test", "", "evaluate the model on `FILE`")
	f.addTo(command)
	a.addStoreFlag(command)
	return command
}

func (a *app) fit(ctx context.Context, path string, f fitFlags) error {
	if err := a.checkModelOutput(f.output, path, f.test); err != nil {
		return err
	}
	return a.withTraining(ctx, path, f.trainingFlags, true, func(ctx context.Context, t training) error { return a.fitRows(ctx, t, f) })
}

func (a *app) fitRows(ctx context.Context, t training, f fitFlags) error {
	if !t.searches && (f.metric != "" || f.folds != 0) {
		job.Notice(ctx, "--metric and --folds steer a search, and this model has none; for a cross-validated score, use cv")
	}
	job.Stage(ctx, "fitting")
	m, err := t.train(ctx)
	fitting := time.Since(t.parsed)

	r := account.New()
	t.describe(r)
	r.Set("fit_seconds", fitting.Seconds())
	if stalled, ok := errors.AsType[*model.ConvergenceError](err); ok && a.json {
		account.Description{Estimator: stalled.Estimator, Summary: stalled.Summary}.AddTo(r)
		r.Set("converged", false)
		r.Set("error", err.Error())
		return errors.Join(err, a.print(r))
	}
	if err != nil {
		return err
	}
	account.Description{Estimator: m.Estimator(), Summary: m.Summary()}.AddTo(r)
	if e := m.Summary().Evidence; f.read.Variance != "" && (e == nil || e.Noise == nil) {
		job.Notice(ctx, "--variance only left its column out: this model has no noise to add it to")
	}
	r.Line("Time", "%s to read, %s to fit", words.Duration(t.reading), words.Duration(fitting))
	if err := a.save(ctx, r, m, f.output); err != nil {
		return err
	}
	if a.quiet {
		r.Blocks = nil
	}
	// The account of the fit is printed even if the test file is bad.
	err = a.test(ctx, r, m, f)
	return errors.Join(err, a.print(r))
}

func (a *app) test(ctx context.Context, r *account.Account, m model.Model, f fitFlags) error {
	if f.test == "" {
		return nil
	}
	scores, err := a.evaluate(ctx, m, f.test, table.Options{Dialect: f.read.Dialect})
	if err != nil {
		return err
	}
	r.Set("test", scores.Keys)
	r.Blocks = append(r.Blocks, scores.Blocks...)
	return nil
}
