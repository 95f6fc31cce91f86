package cli

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/exchange"
	"github.com/kernfit/kernfit/internal/account"
	"github.com/kernfit/kernfit/internal/atomicfile"
	"github.com/kernfit/kernfit/model"
)

const formatONNX, formatLIBSVM = "onnx", "libsvm"

type exportFlags struct {
	exchange.Options
	output, format, rangeFile string
}

func (a *app) exportCommand() *cobra.Command {
	var f exportFlags
	command := &cobra.Command{
		Use:   "export MODEL -o FILE",
		Short: "Convert a model to ONNX or LIBSVM",
		Long: `Export writes a model, with its numeric preparation, for an ONNX runtime or for svm-predict.
A model that the format cannot express is refused, with the name of the part at fault.`,
		Example: `  kernfit export risk.kf -o risk.onnx
  kernfit export heart.kf -o heart.model --range heart.range`,
		Args:              operands("MODEL"),
		ValidArgsFunction: completeFiles(1),
		RunE:              a.action(func(ctx context.Context, args []string) error { return a.export(ctx, args[0], f) }),
	}
	flags := command.Flags()
	flags.StringVarP(&f.output, "output", "o", "", "write the model to `FILE`")
	flags.StringVar(&f.format, "format", "", "the `FORMAT`: onnx or libsvm (default: by the ending .onnx, .model or .libsvm)")
	flags.StringVar(&f.rangeFile, "range", "", "write the scaling, for svm-scale -r, to `FILE` (default: the output's name and .range)")
	flags.BoolVar(&f.Uncalibrated, "uncalibrated", false, "export the model inside the calibration")
	completeWords(command, "format", formatONNX, formatLIBSVM)
	return command
}

// resolve fills in the format.
func (f *exportFlags) resolve() error {
	if toStdout(f.output) || f.rangeFile == standardStream {
		return data.Invalid("export writes files; give -o a name, such as model.onnx")
	}
	if f.format = strings.ToLower(f.format); f.format == "" {
		f.format = map[string]string{".onnx": formatONNX, ".model": formatLIBSVM, ".libsvm": formatLIBSVM}[strings.ToLower(filepath.Ext(f.output))]
	}
	switch {
	case f.format == "" && f.rangeFile != "":
		f.format = formatLIBSVM
	case f.format != formatONNX && f.format != formatLIBSVM:
		return data.Invalid("give --format onnx or --format libsvm, or an output that ends in .onnx or .model")
	case f.format == formatONNX && f.rangeFile != "":
		return data.Invalid("--range is for LIBSVM; an ONNX file holds its own scaling")
	}
	return nil
}

func (a *app) export(ctx context.Context, path string, f exportFlags) error {
	if err := f.resolve(); err != nil {
		return err
	}
	kind := map[string]outputKind{formatONNX: onnxOutput, formatLIBSVM: libsvmOutput}[f.format]
	if err := a.checkOutput(kind, f.output, path); err != nil {
		return err
	}
	m, err := a.load(ctx, path)
	if err != nil {
		return err
	}
	r := account.New()
	r.Fact("format", "Format", f.format)
	account.Description{Summary: m.Summary(), Complete: true}.AddInputs(r)
	if f.format == formatONNX {
		err = writeFile(ctx, f.output, func(w io.Writer) error { return exchange.WriteONNX(w, m, f.Options) })
	} else {
		err = a.exportLIBSVM(ctx, r, m, path, f)
	}
	if err != nil {
		return err
	}
	r.Fact("output", "Saved", f.output)
	return a.recount(r)
}

func (a *app) exportLIBSVM(ctx context.Context, r *account.Account, m model.Model, path string, f exportFlags) error {
	out, err := exchange.ToLIBSVM(ctx, m, f.Options)
	if err != nil {
		return err
	}
	write := func(w io.Writer) error { return out.Write(ctx, w) }
	f.rangeFile = cmp.Or(f.rangeFile, f.output+".range")
	if out.Range == nil {
		if _, err := os.Stat(f.rangeFile); err == nil {
			return data.Invalid("this model takes unscaled rows, so %s would give it wrong ones; delete that file, or export under another name", f.rangeFile)
		}
		r.Line("Range", "none is written; svm-predict takes the rows as they are")
		return writeFile(ctx, f.output, write)
	}
	if samePath(f.rangeFile, f.output) {
		return data.Invalid("the model and its range file need different names")
	}
	if err := a.checkOutput(rangeOutput, f.rangeFile, path); err != nil {
		return err
	}
	r.Set("range", f.rangeFile)
	r.Line("Range", "%s; rows must first go through svm-scale -r", f.rangeFile)
	return atomicfile.WriteAll(outputFile(ctx, f.output, write), outputFile(ctx, f.rangeFile, out.Range.Write))
}

func samePath(a, b string) bool {
	a, _ = filepath.Abs(a) // it fails only without a working folder, where the write fails too
	b, _ = filepath.Abs(b)
	return a == b
}
