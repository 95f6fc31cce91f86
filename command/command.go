// Package command is the kernfit command, for a program that adds kernels, steps or
// estimators of its own with [github.com/kernfit/kernfit/model.Define]:
//
//	func main() { command.Main() }
//
// docs/extending.md has a whole program.
package command

import "github.com/kernfit/kernfit/internal/cli"

// Main runs the process's command line as kernfit does, and exits.
func Main() { cli.Main() }
