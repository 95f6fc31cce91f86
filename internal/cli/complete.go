package cli

import (
	"github.com/spf13/cobra"
)

// completeFlag panics on a flag that the command lacks, which any run of the program shows.
func completeFlag(command *cobra.Command, flag string, complete cobra.CompletionFunc) {
	if err := command.RegisterFlagCompletionFunc(flag, complete); err != nil {
		panic(err)
	}
}

// completeWords offers the given words for a flag's value, and no files.
func completeWords(command *cobra.Command, flag string, words ...string) {
	completeFlag(command, flag, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp))
}
