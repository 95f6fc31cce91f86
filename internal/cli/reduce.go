package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/account"
	"github.com/kernfit/kernfit/internal/words"
	"github.com/kernfit/kernfit/metrics"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/reduce"
	"github.com/kernfit/kernfit/table"
)

type reduceFlags struct {
	size   reduce.Reduce
	output string
	read   table.Options
}

func (a *app) reduceCommand() *cobra.Command {
	var f reduceFlags
	command := &cobra.Command{
		Use:   "reduce MODEL [DATA]",
		Short: "Shrink a model to fewer support vectors",
		Long: `Reduce makes a model smaller and quicker, and says what that cost. The loss is the share of rows
whose label changes or, for a regressor, the typical change as a share of the predictions' spread.
It is measured on DATA, best rows that the model has not seen, or else on the support vectors.`,
		Example: `  kernfit reduce digits.kf held-out.csv --share 0.25 -o small.kf
  kernfit reduce digits.kf held-out.csv --loss 0.005 -o small.kf
  kernfit reduce digits.kf --terms 200 -o small.kf`,
		Args:              operands("MODEL", "[DATA]"),
		ValidArgsFunction: completeFiles(2),
	}
	sizes := []string{"terms", "share", "loss"}
	command.RunE = a.action(func(ctx context.Context, args []string) error {
		for _, name := range sizes {
			if flag := command.Flag(name); flag.Changed && flag.Value.String() == "0" {
				return data.Invalid("--%s must be above 0", name)
			}
		}
		return a.reduce(ctx, args[0], append(args, "")[1], f)
	})
	flags := command.Flags()
	flags.IntVar(&f.size.Terms, "terms", 0, "keep at most `N` support vectors")
	flags.Float64Var(&f.size.Share, "share", 0, "keep at most this `SHARE` of them, such as 0.25")
	flags.Float64Var(&f.size.Loss, "loss", 0, "keep as few as lose at most this `SHARE` (default "+words.Exact(reduce.DefaultLoss)+")")
	flags.StringVarP(&f.output, "output", "o", "", "save the smaller model as `FILE`")
	flags.StringVar(&f.read.Target, "target", "", "the `COL` that holds the truth (default: as in fitting)")
	for _, name := range sizes {
		completeWords(command, name)
	}
	completeColumns(command, "target")
	addDialectFlags(command, &f.read.Dialect)
	return command
}

func (a *app) reduce(ctx context.Context, modelPath, dataPath string, f reduceFlags) error {
	if err := a.checkModelOutput(f.output, modelPath, dataPath); err != nil {
		return err
	}
	full, err := a.load(ctx, modelPath)
	if err != nil {
		return err
	}
	rows := new(table.Table)
	if dataPath != "" {
		if rows, _, err = a.read(ctx, dataPath, forModel(full, f.read)); err != nil {
			return err
		}
	}
	began := time.Now()
	smaller, err := f.size.Shrink(ctx, full, rows.Set)
	if err != nil {
		return err
	}
	elapsed, r := time.Since(began), account.New()
	account.Description{Estimator: smaller.Estimator(), Summary: smaller.Summary()}.AddTo(r)
	r.Set("reduce_seconds", elapsed.Seconds())
	r.Line("Time", "%s", words.Duration(elapsed))
	if rows.Set != nil && rows.Target != nil {
		if err := compareScores(ctx, r, full, smaller, rows.Set); err != nil {
			return err
		}
	}
	return a.saveAndPrint(ctx, r, smaller, f.output)
}

// compareScores sets the figures of the reduced model beside those of the full one.
func compareScores(ctx context.Context, r *account.Account, full, smaller model.Model, rows *data.Set) error {
	var scores [2]*metrics.Report
	for k, m := range []model.Model{full, smaller} {
		p, err := m.Predict(ctx, rows)
		if err != nil {
			return err
		}
		if scores[k], err = metrics.Evaluate(p, rows); err != nil {
			return err
		}
	}
	before, after := map[string]float64{}, map[string]float64{}
	r.Set("full", before)
	r.Set("reduced", after)
	b := r.Block("On "+words.Count(scores[0].Rows, "row")+" of "+rows.Source, "lr")
	b.Add("", "full", "reduced")
	for _, was := range scores[0].Figures {
		if is, ok := scores[1].Figure(was.Metric); ok {
			before[was.Name], after[was.Name] = was.Value, is.Value
			b.Add(was.Title, account.Figure(was.Metric, &was.Value), account.Figure(is.Metric, &is.Value))
		}
	}
	return nil
}
