package cli

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/atomicfile"
)

// An outputKind is a kind of file that commands write. Unasked, they replace
// only a file of the same kind, so that a slip of the hand costs no data.
type outputKind struct {
	name string
	// start matches the first bytes of such a file.
	start string
	// endings are those of names that no other kind of file has.
	endings []string
}

var (
	// A pattern counts characters, and the 26 bytes of a zip's header may happen to spell some that take several.
	modelOutput  = outputKind{"a model", `^PK\x03\x04(?s:.{7,26})manifest\.json`, []string{".kf"}}
	onnxOutput   = outputKind{"an ONNX model", `^\x08.\x12\x07kernfit`, []string{".onnx"}}
	libsvmOutput = outputKind{"a LIBSVM model", `^svm_type `, []string{".model"}}
	rangeOutput  = outputKind{"a range file", `^[xy]\r?\n\S+ \S+\r?\n`, []string{".range"}}
	// Earlier results have a column that every model of some task gives. Draws from a density look like data.
	rowsOutput = outputKind{"earlier results", `^(.*,)?("?(prediction(_[^,]*,"?prediction_.*)?|score,novel|log_density)"?(,.*)?|sample_1(,sample_\d+)*)\r?\n`, nil}
)

// otherFormats are the endings under which no program expects CSV.
var otherFormats = []string{".xlsx", ".xls", ".ods", ".parquet", ".npy", ".json", ".jsonl", ".tsv", ".gz", ".zip"}

// addForceFlag gives --force to a command that writes a file. Pages need none: their names must end as only pages' do.
func (a *app) addForceFlag(command *cobra.Command) {
	if command.Flags().Lookup("output") != nil && command.Flags().Lookup("picture") == nil {
		command.Flags().BoolVar(&a.force, "force", false, "replace the output even if it holds another kind of file")
	}
}

// checkOutput is checkPaths for an output of the given kind.
func (a *app) checkOutput(kind outputKind, output string, inputs ...string) error {
	if err := a.checkPaths(output, inputs...); err != nil || a.force || a.isReplay() || toStdout(output) {
		return err
	}
	if ending := strings.ToLower(filepath.Ext(output)); kind.name == rowsOutput.name && slices.Contains(otherFormats, ending) {
		return data.Invalid("-o %s: the rows are written as CSV, and not as %s; choose a name that ends in .csv, or give --force", output, ending)
	}
	switch head, err := atomicfile.Replaced(output); {
	case err != nil:
		return data.Invalid("cannot tell what %s holds: %w; give --force to replace it", output, cause(err))
	case !kind.mayReplace(output, head):
		return data.Invalid("%s exists and does not hold %s; choose another name, or give --force to replace it", output, kind.name)
	}
	return nil
}

// mayReplace reports whether a file that starts with head is of this kind, or has nothing to lose.
func (kind outputKind) mayReplace(path, head string) bool {
	ending := strings.ToLower(filepath.Ext(path))
	head = strings.TrimLeft(head, "\ufeff \r\n")
	noRows := ending == ".csv" && len(head) < 1<<10 && !strings.ContainsAny(strings.TrimSpace(head), "\r\n0123456789")
	return head == "" || noRows || slices.Contains(kind.endings, ending) || regexp.MustCompile(kind.start).MatchString(head)
}
