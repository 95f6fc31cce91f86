package cli

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/account"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/model"
)

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "version",
		Short:             "Print the version of kernfit and of its model files, and the vector path in use",
		Args:              operands(),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.action(func(context.Context, []string) error {
			path, err := simd.Current()
			if err != nil {
				return data.Invalid("%w", err)
			}
			r := account.New()
			r.Fact("version", "kernfit", kernfit.Version())
			r.Fact("go", "Go", runtime.Version())
			r.Fact("platform", "Platform", runtime.GOOS+"/"+runtime.GOARCH)
			r.Fact("vector_path", "Vector path", path.Name)
			r.Fact("model_format", "Model format", model.FormatVersion)
			return a.print(r)
		}),
	}
}

// Build tells this program from any whose results could differ: by its version or, if that names no exact source, by its bytes.
var Build = sync.OnceValue(func() string {
	name := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok { // of the main module, which may add to kernfit
		name = cmp.Or(info.Main.Version, name)
	}
	if name != "(devel)" && !strings.HasSuffix(name, "+dirty") {
		return name
	}
	path, _ := os.Executable() // then Open fails
	program, err := os.Open(path)
	if err != nil {
		return name
	}
	defer func() { _ = program.Close() }() // it was only read
	hash := sha256.New()
	if _, err := io.Copy(hash, program); err != nil {
		return name
	}
	return fmt.Sprintf("%s %.6x", name, hash.Sum(nil))
})
