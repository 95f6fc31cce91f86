package cli

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/account"
	"github.com/kernfit/kernfit/internal/words"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/metrics"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/table"
)

func (a *app) evalCommand() *cobra.Command {
	var options table.Options
	command := &cobra.Command{
		Use:   "eval MODEL DATA",
		Short: "Score a model on rows whose target is known",
		Long: `Eval compares a model's predictions with the targets in DATA. Each figure stands beside
the baseline: that of a trivial model which ignores its input.`,
		Example: `  kernfit eval risk.kf held-out.csv
  kernfit eval risk.kf held-out.csv --json | jq .accuracy`,
		Args:              operands("MODEL", "DATA"),
		ValidArgsFunction: completeFiles(2),
		RunE: a.action(func(ctx context.Context, args []string) error {
			return a.eval(ctx, args[0], args[1], options)
		}),
	}
	addTruthFlags(command, &options)
	return command
}

// addTruthFlags adds those for reading rows that predictions are compared with.
func addTruthFlags(command *cobra.Command, options *table.Options) {
	command.Flags().StringVar(&options.Target, "target", "", "the `COL` that holds the truth (default: as in fitting)")
	command.Flags().StringVar(&options.Weight, "weight", "", "the `COL` that says how many times each row counts")
	completeColumns(command, "target", "weight")
	addVarianceFlag(command, options)
	addDialectFlags(command, &options.Dialect)
}

func (a *app) eval(ctx context.Context, modelPath, dataPath string, options table.Options) error {
	if err := a.checkPaths("", modelPath, dataPath); err != nil {
		return err
	}
	began := time.Now()
	m, err := a.loadWarm(ctx, modelPath)
	loading := time.Since(began)
	if err != nil {
		return err
	}
	r, err := a.evaluate(ctx, m, dataPath, options)
	if err != nil {
		return err
	}
	r.Set("load_seconds", loading.Seconds())
	return a.print(r)
}

func (a *app) evaluate(ctx context.Context, m model.Model, path string, options table.Options) (*account.Account, error) {
	rows, reading, err := a.read(ctx, path, forModel(m, options))
	if err != nil {
		return nil, err
	}
	if rows.Target == nil && m.Estimator().Task().Supervised() {
		return nil, data.Invalid("%s has no %s to compare the predictions with; name the column that holds it with --target, or use predict",
			sourceName(path), strings.TrimSpace("target "+m.Summary().Input.Target))
	}
	job.Stage(ctx, "predicting")
	began := time.Now()
	p, err := m.Predict(ctx, rows.Set)
	predicting := time.Since(began)
	if err != nil {
		return nil, err
	}
	scores, err := metrics.Evaluate(p, rows.Set)
	if err != nil {
		return nil, err
	}
	r := account.New()
	r.Set("read_seconds", reading.Seconds())
	r.Set("predict_seconds", predicting.Seconds())
	account.AddScores(ctx, r, "On "+words.Count(scores.Rows, "row")+" of "+sourceName(path), scores)
	return r, nil
}
