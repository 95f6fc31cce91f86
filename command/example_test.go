package command_test

import "github.com/kernfit/kernfit/command"

// This is the whole main function. Names are defined before it, in init functions.
func Example() {
	command.Main()
}
