package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/account"
	"github.com/kernfit/kernfit/internal/records"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/table"
)

type sampleFlags struct {
	model.Sampling
	read   table.Options
	output string
}

func (a *app) sampleCommand() *cobra.Command {
	var f sampleFlags
	command := &cobra.Command{
		Use:   "sample MODEL [DATA]",
		Short: "Draw functions from a Gaussian process, or rows from a density",
		Long: `Sample writes random draws as CSV. From a Gaussian process it draws whole functions, a column
for each, at the rows of DATA or else at the rows that the model keeps. From a density it draws new rows.`,
		Example: `  kernfit sample level.kf future.csv -n 20 --keep date
  kernfit sample level.kf future.csv -n 5 --prior --seed 7
  kernfit sample density.kf -n 1000 -o rows.csv`,
		Args:              operands("MODEL", "[DATA]"),
		ValidArgsFunction: completeFiles(2),
		RunE:              a.action(func(ctx context.Context, args []string) error { return a.sample(ctx, args, f) }),
	}
	flags := command.Flags()
	flags.IntVarP(&f.Count, "count", "n", 1, "make `N` draws")
	flags.BoolVar(&f.Prior, "prior", false, "draw functions from the prior, which has seen no target")
	flags.BoolVar(&f.Noise, "noise", false, "add the noise of a measurement to each value")
	flags.StringVarP(&f.output, "output", "o", "", "write to `FILE`, which is replaced only on success")
	flags.StringSliceVar(&f.read.Keep, "keep", nil, "copy these `COLS` of DATA to the output")
	completeWords(command, "count")
	completeColumns(command, "keep")
	addVarianceFlag(command, &f.read)
	addDialectFlags(command, &f.read.Dialect)
	return command
}

func (a *app) sample(ctx context.Context, paths []string, f sampleFlags) error {
	switch {
	case f.Count < 1:
		return data.Invalid("--count %d: make at least one draw", f.Count)
	case f.read.Keep != nil && len(paths) == 1:
		return data.Invalid("--keep copies columns of DATA, and none is given")
	}
	if err := a.checkOutput(rowsOutput, f.output, paths...); err != nil {
		return err
	}
	drawn, err := a.draw(ctx, paths, f)
	if err != nil {
		return err
	}
	r := account.New()
	r.Set("rows", drawn.Rows)
	switch {
	case !toStdout(f.output):
		if err := a.saveRows(ctx, drawn, f.output); err != nil {
			return err
		}
	case a.json:
		r.Set("samples", drawn)
	default:
		return a.printRows(ctx, drawn)
	}
	return a.print(r)
}

func (a *app) draw(ctx context.Context, paths []string, f sampleFlags) (records.List, error) {
	m, err := a.load(ctx, paths[0])
	if err != nil {
		return records.List{}, err
	}
	rows := &table.Table{}
	if len(paths) > 1 {
		f.read.NoTarget = true
		if rows, _, err = a.read(ctx, paths[1], forModel(m, f.read)); err != nil {
			return records.List{}, err
		}
	}
	f.Seed = a.seed
	drawn, err := model.Sample(ctx, m, rows.Set, f.Sampling)
	if err != nil {
		return records.List{}, err
	}
	r := setRecords(drawn)
	r.Prepend(records.OfText(rows.Kept))
	return r, nil
}
