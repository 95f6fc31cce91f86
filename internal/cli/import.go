package cli

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/exchange"
	"github.com/kernfit/kernfit/internal/account"
	"github.com/kernfit/kernfit/internal/words"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/libsvm"
	"github.com/kernfit/kernfit/model"
)

type importFlags struct {
	output, rangeFile    string
	script, uncalibrated bool
}

func (a *app) importCommand() *cobra.Command {
	var f importFlags
	command := &cobra.Command{
		Use:   "import FILE",
		Short: "Convert a model from LIBSVM or scikit-learn",
		Long: `Import makes a model file of a LIBSVM model, with the range file that scaled its rows, or of a
scikit-learn SVM with its scalers. A short Python script writes the latter as JSON, together with
some of its predictions, which import checks. No pickle is ever read.`,
		Example: `  kernfit import heart.model --range heart.range -o heart.kf
  kernfit import --script > from_sklearn.py
  python from_sklearn.py model.joblib model.json
  kernfit import model.json -o model.kf`,
		Args: func(command *cobra.Command, args []string) error {
			if f.script {
				return operands()(command, args)
			}
			return operands("FILE")(command, args)
		},
		ValidArgsFunction: completeFiles(1),
		RunE: a.action(func(ctx context.Context, args []string) error {
			if f.script {
				_, err := io.WriteString(a.stdout, exchange.SklearnScript)
				return err
			}
			return a.importModel(ctx, args[0], f)
		}),
	}
	flags := command.Flags()
	flags.StringVarP(&f.output, "output", "o", "", "save the model as `FILE`")
	flags.StringVar(&f.rangeFile, "range", "", "the `FILE` of svm-scale -s, so that the model takes unscaled rows")
	flags.BoolVar(&f.uncalibrated, "uncalibrated", false, "leave out a LIBSVM model's probabilities, as svm-predict -b 0 does")
	flags.BoolVar(&f.script, "script", false, "print the Python script for scikit-learn")
	command.MarkFlagsMutuallyExclusive("script", "output")
	return command
}

func (a *app) importModel(ctx context.Context, path string, f importFlags) error {
	if err := a.checkModelOutput(f.output, path, f.rangeFile); err != nil {
		return err
	}
	in := a.stdin
	if path != standardStream {
		file, err := os.Open(path)
		if err != nil {
			return data.Invalid("cannot read %s: %w", path, cause(err))
		}
		defer file.Close() //nolint:errcheck // only read
		in = file
	}
	r := account.New()
	m, err := await(ctx, func() (model.Model, error) { return f.read(ctx, bufio.NewReader(in), sourceName(path), r) })
	if err != nil {
		return err
	}
	account.Description{Estimator: m.Estimator(), Summary: m.Summary()}.AddTo(r)
	return a.saveAndPrint(ctx, r, m, f.output)
}

// read tells the formats apart by how they start.
func (f importFlags) read(ctx context.Context, in *bufio.Reader, source string, r *account.Account) (model.Model, error) {
	head, _ := in.Peek(in.Size()) // a failed read fails again below
	switch {
	case bytes.HasPrefix(bytes.TrimSpace(head), []byte("{")):
		return f.readSklearn(ctx, in, source, r)
	case bytes.HasPrefix(head, []byte("\x80")) || strings.HasSuffix(source, ".joblib"): // which may be compressed
		return nil, data.Invalid("%s is a Python pickle, which kernfit never opens; convert it with the script that kernfit import --script prints", source)
	case bytes.HasPrefix(head, []byte("PK")):
		return nil, data.Invalid("%s is a zip archive, as kernfit's own model files are; those need no import", source)
	}
	m, err := libsvm.ReadModel(ctx, in, source)
	if err == nil && f.rangeFile != "" {
		m.Range, err = libsvm.LoadRange(f.rangeFile)
	}
	if err != nil {
		return nil, err
	}
	if m.Range == nil {
		job.Notice(ctx, "no --range, so the model takes rows as svm-train got them; if those went through svm-scale, give its range file")
	}
	if f.uncalibrated {
		m.Sigmoids, m.Sigma, m.DensityMarks = nil, nil, nil
	}
	r.Fact("format", "From", "LIBSVM")
	return model.Trained(exchange.FromLIBSVM(ctx, m))
}

func (f importFlags) readSklearn(ctx context.Context, in io.Reader, source string, r *account.Account) (model.Model, error) {
	if f.rangeFile != "" || f.uncalibrated {
		return nil, data.Invalid("--range and --uncalibrated are for LIBSVM models, and %s is JSON", source)
	}
	m, agreement, err := exchange.FromSklearn(ctx, in)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	r.Fact("format", "From", "scikit-learn")
	r.Set("agreement", agreement)
	text := fmt.Sprintf("the same predictions on %s; scores within %.1g", words.Count(agreement.Rows, "row"), agreement.Score)
	if agreement.Probability > 0 {
		text += fmt.Sprintf(", probabilities within %.1g", agreement.Probability)
	}
	r.Line("Checked", "%s", text)
	return m, nil
}
