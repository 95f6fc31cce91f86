// Package command is the kernfit command, for a program that adds kernels, steps or
// estimators of its own with [github.com/kernfit/kernfit/model.Define]:
//
//	func main() { command.Main() }
//
// docs/extending.md has a whole program.
package command

import (
	"context"
	"io"

	"github.com/kernfit/kernfit/internal/cli"
)

// Main runs the process's command line as kernfit does, and exits.
func Main() { cli.Main() }

// Run is [Main] for tests. It runs a command line, whose first word is the program's name, and returns its exit status.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	return cli.Run(ctx, args, stdin, stdout, stderr)
}
