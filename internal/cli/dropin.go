package cli

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit/internal/dropin"
)

var dropinNames = []string{"svm-train", "svm-predict", "svm-scale"}

// commandLine returns the arguments for cobra. A program that is linked under the name of a LIBSVM command runs that command.
// Windows and macOS pass the name on in whatever letter case it was typed.
func commandLine(args []string) []string {
	if name := strings.TrimSuffix(strings.ToLower(filepath.Base(args[0])), ".exe"); slices.Contains(dropinNames, name) {
		return append([]string{name}, args[1:]...)
	}
	return args[1:]
}

func (a *app) dropinCommands() []*cobra.Command {
	var commands []*cobra.Command
	for _, name := range dropinNames {
		commands = append(commands, &cobra.Command{
			Use:                name,
			Short:              "Run LIBSVM's " + name + ", with its options and files",
			Long:               "Run it without arguments for its options. It takes none of kernfit's flags.",
			DisableFlagParsing: true,
			RunE: func(command *cobra.Command, args []string) error {
				a.status = dropin.Run(command.Context(), name, args, a.stdin, a.stdout, a.console.out)
				return command.Context().Err()
			},
		})
	}
	return commands
}
