package cli

import (
	"context"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/account"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/model"
)

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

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
			r.Fact("version", "kernfit", version())
			r.Fact("go", "Go", runtime.Version())
			r.Fact("platform", "Platform", runtime.GOOS+"/"+runtime.GOARCH)
			r.Fact("vector_path", "Vector path", path.Name)
			r.Fact("model_format", "Model format", model.FormatVersion)
			return a.print(r)
		}),
	}
}
