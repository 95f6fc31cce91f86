package cli

import (
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit/internal/words"
	"github.com/kernfit/kernfit/spec"
	"github.com/kernfit/kernfit/table"
)

// addCompletionCommand adds cobra's, which by itself would answer an unknown shell with help and success.
func addCompletionCommand(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	command, _, _ := root.Find([]string{"completion"})
	command.Short, command.Args = "Print a completion script for bash, zsh, fish or PowerShell", cobra.ArbitraryArgs
	command.RunE = func(*cobra.Command, []string) error {
		return errors.New("completion needs a shell: bash, zsh, fish or powershell")
	}
}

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

// completeFiles offers files for the first n arguments.
func completeFiles(n int) cobra.CompletionFunc {
	return func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
		if len(args) < n {
			return nil, cobra.ShellCompDirectiveDefault
		}
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
}

// completeColumns offers the header of DATA, which is a command's last argument.
func completeColumns(command *cobra.Command, flags ...string) {
	for _, flag := range flags {
		completeFlag(command, flag, func(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			var names []string
			if len(args) > 0 {
				earlier := typed[:strings.LastIndex(typed, ",")+1]
				for _, name := range headerOf(command, args[len(args)-1]) {
					names = append(names, earlier+words.Printable(name))
				}
			}
			return names, cobra.ShellCompDirectiveNoFileComp
		})
	}
}

// headerOf returns nil for anything but a readable table in a plain file.
func headerOf(command *cobra.Command, path string) []string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || path == standardStream {
		return nil
	}
	reader, err := table.Open(command.Context(), path, table.Options{NoTarget: true})
	if err != nil {
		return nil
	}
	defer reader.Close()
	rows, err := reader.Next(command.Context())
	if err != nil {
		return nil
	}
	return rows.Header
}

// completeSpec offers the names or parameters that can end the word being typed.
func completeSpec(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	typed = strings.TrimLeft(typed, `'"`)
	before := strings.TrimRightFunc(typed, isWordLetter)
	var words []string
	for _, word := range specWords(before, spec.Names()) {
		if strings.HasPrefix(before+word, typed) {
			words = append(words, before+word)
		}
	}
	return words, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}

func specWords(before string, names []spec.Name) []string {
	ofKind := func(kinds ...spec.Kind) (words []string) {
		for _, name := range names {
			if slices.Contains(kinds, name.Kind) {
				words = append(words, cobra.CompletionWithDesc(name.Name, name.Summary))
			}
		}
		return words
	}
	before = strings.TrimRight(before, " ")
	call := openCall(before)
	k := slices.IndexFunc(names, func(name spec.Name) bool { return name.Name == call })
	switch {
	case k < 0 || strings.HasSuffix(before, "|"):
		return ofKind(spec.Model, spec.Step)
	case strings.HasSuffix(before, "kernel="):
		return ofKind(spec.Kernel)
	case strings.HasSuffix(before, "solver="):
		return ofKind(spec.Solver)
	case strings.HasSuffix(before, "="):
		return nil
	}
	var words []string
	for j, p := range names[k].Parameters {
		if j == 0 && strings.HasSuffix(before, "(") {
			for _, kind := range []spec.Kind{spec.Model, spec.Kernel} {
				if strings.Contains(p.Takes, string(kind)) {
					words = append(words, ofKind(kind)...)
				}
			}
		}
		words = append(words, cobra.CompletionWithDesc(p.Name+"=", p.Takes))
	}
	return words
}

// openCall returns the name before the last bracket that is not closed, if there is one.
func openCall(text string) string {
	depth := 0
	for k := len(text) - 1; k >= 0; k-- {
		switch text[k] {
		case ')':
			depth++
		case '(':
			if depth--; depth < 0 {
				return text[len(strings.TrimRightFunc(text[:k], isWordLetter)):k]
			}
		}
	}
	return ""
}

func isWordLetter(r rune) bool { return r == '_' || ('a' <= r && r <= 'z') }
