package cli

import (
	"context"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit/internal/account"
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
		Short:             "Print the version of kernfit and of its model files",
		Args:              operands(),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.action(func(context.Context, []string) error {
			r := account.New()
			r.Fact("version", "kernfit", version())
			r.Fact("go", "Go", runtime.Version())
			r.Fact("platform", "Platform", runtime.GOOS+"/"+runtime.GOARCH)
			r.Fact("model_format", "Model format", model.FormatVersion)
			return a.print(r)
		}),
	}
}
