package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/account"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/mercer"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/pipeline"
	"github.com/kernfit/kernfit/report"
	"github.com/kernfit/kernfit/spec"
	"github.com/kernfit/kernfit/table"
)

func (a *app) checkKernelCommand() *cobra.Command {
	var read table.Options
	var page pageFlags
	command := &cobra.Command{
		Use:   "check-kernel KERNEL [DATA]",
		Short: "Say whether a function is a valid (Mercer) kernel",
		Long: `Check-kernel examines the eigenvalues of KERNEL's matrices, its Fourier transform if it is a function
of x − y, and its Taylor series if it is one of x·y. It says whether the answer is a proof or only evidence.
DATA adds a test on your own rows, and gives the values that KERNEL leaves out.
With -o it also draws the kernel, its spectrum and samples from its prior.`,
		Example: `  kernfit check-kernel 'rbf + periodic(period=7)*linear'
  kernfit check-kernel 'poly(degree=2.5)' --json
  kernfit check-kernel 'matern(nu=1.5)' -o matern.html
  kernfit check-kernel 'tanh(gamma=0.1)' patients.csv --target outcome`,
		Args:              operands("KERNEL", "[DATA]"),
		ValidArgsFunction: completeFiles(2),
		RunE:              a.action(func(ctx context.Context, args []string) error { return a.checkKernel(ctx, args, read, page) }),
	}
	command.Flags().StringVar(&read.Target, "target", "", "a `COL` that is predicted, and so is no input (default: none)")
	command.Flags().StringSliceVar(&read.Ignore, "ignore", nil, "`COLS` that are not inputs")
	page.addTo(command)
	completeWords(command, "target")
	completeWords(command, "ignore")
	addDialectFlags(command, &read.Dialect)
	return command
}

func (a *app) checkKernel(ctx context.Context, args []string, read table.Options, page pageFlags) error {
	if err := cmp.Or(page.check(), a.checkPaths(page.output, args[1:]...)); err != nil {
		return err
	}
	k, err := spec.ParseKernel(args[0])
	if err != nil {
		return err
	}
	var rows *data.Set
	if len(args) > 1 {
		if rows, err = a.rowsFor(ctx, k, args[1], read); err != nil {
			return err
		}
	}
	result, err := await(ctx, func() (*mercer.Report, error) { return mercer.Check(ctx, k, rows) })
	if err != nil {
		return err
	}
	r := account.OfCheck(result)
	if page.output != "" {
		page.Seed = a.seed
		drawn, err := await(ctx, func() (*report.Report, error) { return report.OfKernel(ctx, result, page.Options) })
		if err != nil {
			return err
		}
		if err := page.write(ctx, r, drawn); err != nil {
			return err
		}
	}
	return a.print(r)
}

// rowsFor reads a file and encodes it, as a model with the kernel would.
func (a *app) rowsFor(ctx context.Context, k kernel.Kernel, path string, read table.Options) (*data.Set, error) {
	read.NoTarget = read.Target == ""
	t, _, err := a.read(ctx, path, read)
	if err != nil {
		return nil, err
	}
	encoding, err := pipeline.Pipeline{Estimator: kernelHolder{k}}.Fit(ctx, t.Set)
	if err != nil {
		return nil, err
	}
	return encoding.Prepare(ctx, t.Set)
}

// A kernelHolder learns nothing. It shows a pipeline which text a kernel takes as it is.
type kernelHolder struct{ Kernel kernel.Kernel }

func (kernelHolder) Task() model.Task { return model.Novelty }

func (kernelHolder) Train(context.Context, *data.Set) (none model.Model, _ error) { return none, nil }
