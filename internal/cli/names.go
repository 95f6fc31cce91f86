package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit/internal/account"
	"github.com/kernfit/kernfit/spec"
)

func (a *app) specCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "spec",
		Short:             "List the models, steps and kernels that --model can name",
		Args:              operands(),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              a.action(func(context.Context, []string) error { return a.print(describeNames(spec.Names())) }),
	}
}

func describeNames(names []spec.Name) *account.Account {
	type entry struct {
		Name       string   `json:"name"`
		Summary    string   `json:"summary"`
		Parameters []string `json:"parameters"`
	}
	r := account.New()
	r.Block("A spec is steps, then a model:  standardize | svc(c={1,10}, kernel=rbf(gamma=auto))", "").
		Note = "What is left out gets a default from the data; {a,b} and auto are searched by cross-validation."
	for _, kind := range []spec.Kind{spec.Model, spec.Step, spec.Kernel, spec.Solver} {
		plural := string(kind) + "s"
		b := r.Block(strings.ToUpper(plural[:1])+plural[1:], "l")
		var entries []entry
		for _, name := range names {
			if name.Kind != kind {
				continue
			}
			e := entry{name.Name, name.Summary, []string{}}
			for _, p := range name.Parameters {
				e.Parameters = append(e.Parameters, p.Name)
			}
			entries = append(entries, e)
			b.Add(e.Name, e.Summary)
			if len(e.Parameters) > 0 {
				b.Add("", "  ("+strings.Join(e.Parameters, ", ")+")")
			}
		}
		r.Set(plural, entries)
	}
	return r
}
