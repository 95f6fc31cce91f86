package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/account"
	"github.com/kernfit/kernfit/internal/records"
	"github.com/kernfit/kernfit/internal/words"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/spec"
)

type inspectFlags struct {
	support, weights bool
	top, grid        int
	quantiles        []float64
}

func (a *app) inspectCommand() *cobra.Command {
	var f inspectFlags
	command := &cobra.Command{
		Use:   "inspect MODEL",
		Short: "Show what is in a model file",
		Long: `Inspect shows a model's spec, inputs and classes, and the report of its fit.
Support rows and weights are written as CSV, and are on the scale of the prepared columns.`,
		Example: `  kernfit inspect risk.kf
  kernfit inspect risk.kf --json | jq -r .spec
  kernfit inspect risk.kf --support > support.csv
  kernfit inspect spam.kf --weights --top 20`,
		Args:              operands("MODEL"),
		ValidArgsFunction: completeFiles(1),
		RunE:              a.action(func(ctx context.Context, args []string) error { return a.inspect(ctx, args[0], f) }),
	}
	flags := command.Flags()
	flags.BoolVar(&f.support, "support", false, "list the support rows with their coefficients")
	flags.BoolVar(&f.weights, "weights", false, "list the weight of each column, for a linear kernel")
	flags.IntVar(&f.top, "top", 0, "list only each machine's `N` largest coefficients or weights")
	flags.IntVar(&f.grid, "grid", 0, "list a density on a grid of `N` points along each column")
	flags.Float64SliceVar(&f.quantiles, "quantiles", nil, "list a density's quantiles at these `LEVELS`, as in 0.5,0.99")
	flags.Lookup("quantiles").DefValue = ""
	command.MarkFlagsMutuallyExclusive("support", "weights", "grid", "quantiles")
	completeWords(command, "grid")
	completeWords(command, "quantiles")
	completeWords(command, "top")
	return command
}

func (a *app) inspect(ctx context.Context, path string, f inspectFlags) error {
	if f.top < 0 || (f.top > 0 && !f.support && !f.weights) {
		return data.Invalid("--top takes a positive number, and needs --support or --weights")
	}
	if err := a.checkPaths("", path); err != nil {
		return err
	}
	m, err := a.load(ctx, path)
	if err != nil {
		return err
	}
	d := account.Description{Estimator: m.Estimator(), Summary: m.Summary(), Complete: true}
	r := account.New()
	origin := "imported"
	if d.Rows > 0 {
		origin = "fitted to " + words.Count(d.Rows, "row")
	}
	r.Line("Model", "%s, %s", sourceName(path), origin)
	d.AddTo(r)
	if !f.support && !f.weights && f.grid == 0 && f.quantiles == nil {
		return a.print(r)
	}

	began := time.Now()
	key, list, err := f.list(ctx, m)
	if f.grid != 0 {
		r.Set("predict_seconds", time.Since(began).Seconds())
	}
	if err != nil {
		return err
	}
	if !a.json {
		return a.printRows(ctx, list)
	}
	r.Set(key, list)
	return a.print(r)
}

func (f inspectFlags) list(ctx context.Context, m model.Model) (key string, _ records.List, _ error) {
	if f.grid != 0 || f.quantiles != nil {
		return densityRecords(ctx, m, f.quantiles, f.grid)
	}
	if linear, ok := model.As[*gp.LinearRegressor](m); ok && f.weights {
		list, err := posteriorWeightRecords(ctx, linear, f.top)
		return "weights", list, err
	}
	inner, ok := model.As[model.Expander](m)
	if !ok {
		return "", records.List{}, data.Invalid("%s is not one sum over support rows, so it has none to list", spec.Format(m.Estimator()))
	}
	if s := inner.Summary(); f.support && s.Evidence == nil && s.SupportVectors < inner.Support().Rows.Len() {
		return "", records.List{}, data.Invalid("this model keeps a weight per column in place of support rows; list those with --weights")
	}
	if f.support {
		return "support", supportRecords(inner, f.top), nil
	}
	list, err := weightRecords(inner, f.top)
	return "weights", list, err
}
