package cli

import (
	"context"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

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
			r := newReport()
			r.fact("version", "kernfit", version())
			r.fact("go", "Go", runtime.Version())
			r.fact("platform", "Platform", runtime.GOOS+"/"+runtime.GOARCH)
			r.fact("model_format", "Model format", model.FormatVersion)
			return a.print(r)
		}),
	}
}
