package cli

import (
	"context"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/account"
	"github.com/kernfit/kernfit/report"
	"github.com/kernfit/kernfit/table"
)

// pageFlags say where a report goes: as a page, or as one of its pictures.
type pageFlags struct {
	report.Options
	output, picture string
}

func (f *pageFlags) addTo(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVarP(&f.output, "output", "o", "", "write the page to `FILE`.html, or one picture to FILE.png or FILE.svg")
	flags.StringVar(&f.picture, "picture", "", "the `NAME` of that one picture (default: the first)")
	flags.StringVar(&f.Title, "title", "", "head the page, or the one picture, with `TEXT`")
	completeWords(command, "picture")
	completeWords(command, "title")
}

func (f *pageFlags) format() string { return strings.ToLower(filepath.Ext(f.output)) }

func (f *pageFlags) onePicture() bool { return f.format() == ".png" || f.format() == ".svg" }

// check refuses, before any work, flags that do not go together.
func (f *pageFlags) check() error {
	switch {
	case f.output != "" && !f.onePicture() && f.format() != ".html" && f.format() != ".htm":
		return data.Invalid("-o %s: give the name of a file that ends in .html, .png or .svg", f.output)
	case f.picture != "" && !f.onePicture():
		return data.Invalid("--picture needs -o with the name of a file that ends in .png or .svg")
	}
	return nil
}

// write saves the page or the picture, and adds to the account what there is.
func (f *pageFlags) write(ctx context.Context, r *account.Account, page *report.Report) (err error) {
	write, names := page.WriteHTML, []string{}
	for _, p := range page.Pictures {
		names = append(names, p.Name)
	}
	if f.onePicture() {
		if write, err = f.pictureWriter(page); err != nil {
			return err
		}
	}
	r.Set("pictures", names)
	r.Line("Pictures", "%s", strings.Join(names, ", "))
	r.Fact("output", "Saved", f.output)
	return writeFile(ctx, f.output, write)
}

func (f *pageFlags) pictureWriter(page *report.Report) (func(io.Writer) error, error) {
	name := f.picture
	if name == "" && len(page.Pictures) > 0 {
		name = page.Pictures[0].Name
	}
	p, err := page.Picture(name)
	if err != nil {
		return nil, err
	}
	if f.Title != "" {
		p.Title = f.Title
	}
	if f.format() == ".png" {
		return p.WritePNG, nil
	}
	return p.WriteSVG, nil
}

func (a *app) reportCommand() *cobra.Command {
	var f pageFlags
	var read table.Options
	command := &cobra.Command{
		Use:   "report MODEL DATA",
		Short: "Show a model and how good it is, as a page with pictures",
		Long: `Report writes one HTML page that needs nothing else. It says what was fitted, and how well that does
on DATA against the baseline, with the pictures that suit the model. Give it rows that the model has not seen.`,
		Example: `  kernfit report risk.kf held-out.csv -o risk.html
  kernfit report risk.kf held-out.csv -o roc.svg --picture roc
  kernfit report risk.kf held-out.csv -o regions.png --columns age,bmi`,
		Args:              operands("MODEL", "DATA"),
		ValidArgsFunction: completeFiles(2),
		RunE:              a.action(func(ctx context.Context, args []string) error { return a.report(ctx, args[0], args[1], read, f) }),
	}
	f.addTo(command)
	command.Flags().StringSliceVar(&f.Columns, "columns", nil, "draw along one or two numeric `COLS` (default: those that matter most)")
	completeColumns(command, "columns")
	addTruthFlags(command, &read)
	return command
}

func (a *app) report(ctx context.Context, modelPath, dataPath string, read table.Options, f pageFlags) error {
	if f.output == "" {
		return data.Invalid("report needs a file to write, as in -o report.html")
	}
	if err := f.check(); err != nil {
		return err
	}
	if err := a.checkPaths(f.output, modelPath, dataPath); err != nil {
		return err
	}
	m, err := a.load(ctx, modelPath)
	if err != nil {
		return err
	}
	rows, _, err := a.read(ctx, dataPath, forModel(m, read))
	if err != nil {
		return err
	}
	f.Seed = a.seed
	page, err := await(ctx, func() (*report.Report, error) { return report.New(ctx, m, rows.Set, f.Options) })
	if err != nil {
		return err
	}
	r := account.New()
	if err := f.write(ctx, r, page); err != nil {
		return err
	}
	r.Set("summary", page.Summary)
	for _, paragraph := range page.Summary {
		r.Paragraph("%s", paragraph)
	}
	return a.recount(r)
}
