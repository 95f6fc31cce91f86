package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kernfit/kernfit/internal/account"
)

const groupAnnotation = "group"

// groupFlag lists a flag under a heading of its own.
func groupFlag(command *cobra.Command, flag, heading string) {
	command.Flags().Lookup(flag).Annotations = map[string][]string{groupAnnotation: {heading}}
}

// writeUsage is cobra's usage text with the flags in groups, in the order they were declared.
func writeUsage(command *cobra.Command) error {
	var text strings.Builder
	usage := command.UseLine()
	if command.HasAvailableSubCommands() {
		usage = command.CommandPath() + " COMMAND [flags]"
	}
	fmt.Fprintf(&text, "Usage:\n  %s\n", usage)
	if command.HasExample() {
		fmt.Fprintf(&text, "\nExamples:\n%s\n", command.Example)
	}
	if command.HasAvailableSubCommands() {
		commands := account.Block{Heading: "Commands:", Align: "l"}
		for _, sub := range command.Commands() {
			if sub.IsAvailableCommand() {
				commands.Add(sub.Name(), sub.Short)
			}
		}
		text.WriteString("\n" + commands.String())
	}

	var headings []string
	groups := map[string]*pflag.FlagSet{}
	add := func(flag *pflag.Flag, heading string) {
		if groups[heading] == nil {
			groups[heading], headings = &pflag.FlagSet{}, append(headings, heading)
		}
		groups[heading].AddFlag(flag)
	}
	shared := command.Root().PersistentFlags()
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		if shared.Lookup(flag.Name) == nil && flag.Name != "help" && !flag.Hidden {
			add(flag, cmp.Or(strings.Join(flag.Annotations[groupAnnotation], ""), "Flags"))
		}
	})
	shared.VisitAll(func(flag *pflag.Flag) { add(flag, "Flags of every command") })
	for _, heading := range headings {
		fmt.Fprintf(&text, "\n%s:\n%s", heading, groups[heading].FlagUsagesWrapped(terminalWidth(command.OutOrStdout())))
	}
	if command.HasAvailableSubCommands() {
		fmt.Fprintf(&text, "\nRun '%s COMMAND --help' for a command's flags and examples.\n", command.CommandPath())
	}
	_, err := io.WriteString(command.OutOrStderr(), text.String())
	return err
}
