// Package dropin holds svm-train, svm-predict and svm-scale: commands with the
// options, messages, files and conventions of LIBSVM 3.37, on kernfit's engine.
package dropin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/atomicfile"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/libsvm"
)

// Exit statuses. LIBSVM has one for all failures.
const (
	failed      = 1
	interrupted = 130
)

// Run runs the command svm-train, svm-predict or svm-scale, and returns its exit status.
func Run(ctx context.Context, name string, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	c := &console{stdin: stdin, stdout: stdout, stderr: stderr}
	ctx = job.WithNotices(ctx, func(message string) { c.warn("%s", message) })
	usage, err := "", fmt.Errorf("there is no command %s", name)
	switch name {
	case "svm-train":
		usage, err = trainUsage, runTrain(ctx, c, args)
	case "svm-predict":
		usage, err = predictUsage, runPredict(ctx, c, args)
	case "svm-scale":
		usage, err = scaleUsage, runScale(ctx, c, args)
	}
	if err == nil {
		return 0
	}
	if errors.Is(err, context.Canceled) {
		return interrupted
	}
	_, _ = fmt.Fprintln(stderr, "ERROR:", err)
	if errors.As(err, new(usageError)) {
		_, _ = io.WriteString(stdout, usage)
	}
	return failed
}

// A console is a command's standard streams.
type console struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	quiet          bool
}

// info prints a line that -q silences.
func (c *console) info(format string, args ...any) {
	if !c.quiet {
		_, _ = fmt.Fprintf(c.stdout, format+"\n", args...)
	}
}

func (c *console) warn(format string, args ...any) {
	_, _ = fmt.Fprintf(c.stderr, "WARNING: "+format+"\n", args...)
}

// open opens a file of rows, or standard input for the path "-".
func (c *console) open(path string) (io.ReadCloser, error) {
	if path == "-" {
		return io.NopCloser(c.stdin), nil
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("can't open input file %s: %w", path, errors.Unwrap(err))
	}
	return f, nil
}

// readRows reads a whole file, which must have rows, each with a label.
func (c *console) readRows(ctx context.Context, path string) (*data.Set, error) {
	in, err := c.open(path)
	if err != nil {
		return nil, err
	}
	defer in.Close() //nolint:errcheck // only read
	d, err := libsvm.ReadText(ctx, in, path)
	if err != nil {
		return nil, err
	}
	if d.Len() == 0 {
		return nil, noRows(path)
	}
	return d, libsvm.CheckLabels(d)
}

func noRows(path string) error { return fmt.Errorf("%s has no rows", path) }

const briefDigits = 6

// brief formats a figure as C's %g does.
func brief(x float64) string {
	if math.IsNaN(x) {
		return "nan"
	}
	return strconv.FormatFloat(x, 'g', briefDigits, 64)
}

// checkOutput refuses, before any long work, an output file that cannot be
// written, or would replace one of the inputs or other rows, unless they follow the text
// earlier, with which the command's own output starts. An empty name is no file.
func checkOutput(output, earlier string, inputs ...string) error {
	if output == "" {
		return nil
	}
	existing, _ := os.Stat(output) // nil for a new file; the probe meets any other error again
	for _, input := range inputs {
		if info, err := os.Stat(input); err == nil && info.Mode().IsRegular() && os.SameFile(info, existing) {
			return fmt.Errorf("writing %s would replace the input file %s", output, input)
		}
	}
	if err := atomicfile.Probe(output); err != nil {
		return fmt.Errorf("can't open output file: %w", err)
	}
	head, _ := atomicfile.Replaced(output) // LIBSVM replaces a file that it may not read
	// Rows are index:value pairs, a table with separators, a workbook or Parquet. No output has any of these but a model.
	if regexp.MustCompile(`\s\d+:|^.*\S[,;\t]\S|^PK\x03|^PAR1`).MatchString(head) && (earlier == "" || !strings.HasPrefix(head, earlier)) {
		return fmt.Errorf("writing %s would replace the rows in it; choose another name, or delete it first", output)
	}
	return nil
}
