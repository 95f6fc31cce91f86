package table

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/lines"
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/internal/words"
	"github.com/kernfit/kernfit/job"
)

// MaxColumns is the most columns that a table may have. LIBSVM text may have more.
const MaxColumns = 1 << 20

// A grid is the format of every sheet. It reads in two steps. First each block
// becomes a chunk, in which the inputs that are known to give numbers are parsed
// and the other cells are copied. Then those are read a column at a time.
type grid struct {
	*sheet
	roles
	spelling spelling
	speller  speller
	source   string
	schema   *data.Schema
	classify bool
	// twinsMayCome says that the target is for a classifier, and that its rows cannot all be seen first.
	twinsMayCome bool
	// guessesPoint says that cells such as 1.234 are read as fractions, though no other shows the decimal mark.
	guessesPoint bool
	names        []string
	header       []string // as written, if no row of data could be like it
	width        int      // a row of a format with full rows has at least this many cells

	firstLine int
	summaries []int   // the lines of totals and subtotals
	pending   []block // read, but not yet parsed
	last      bool

	parsed  []*field // the inputs that chunks hold as numbers
	copied  []*field // all other fields
	grouped []*field // those with cells such as 1.731,62, unless the decimal mark was given
}

func openGrid(ctx context.Context, open opener, in *input, o Options) (format, error) {
	s, err := open(ctx, in, o)
	if err != nil {
		return nil, err
	}
	return newGrid(ctx, s, in.name, o)
}

func newGrid(ctx context.Context, s *sheet, source string, o Options) (format, error) {
	g := &grid{sheet: s, source: source, schema: o.Schema, classify: o.Classify, speller: speller{slices.Clone(o.Classes)}}
	g.spelling = newSpelling(o.Dialect, o.Schema)
	g.spelling.pointInDoubt, g.twinsMayCome = s.pointInDoubt, o.Classify && o.partial
	if err := g.advance(ctx); err != nil {
		return nil, err
	}
	written, err := g.readHeader(ctx, o)
	if err != nil {
		return nil, err
	}
	tallies, err := survey(g.body(), &g.spelling)
	switch {
	case err != nil:
		return nil, err
	case len(written) == 0 && len(tallies) == 0:
		return nil, noRows(g.source)
	case max(len(written), len(tallies)) > MaxColumns:
		return nil, tooWide(g.source)
	}
	if g.spelling.mark = map[string]byte{"point": '.', "comma": ','}[o.Decimal]; g.spelling.mark == 0 {
		g.spelling.mark = decimalMark(tallies)
	}
	naming := o.Schema
	if o.keptByNumber = written == nil && slices.ContainsFunc(o.Keep, allDigits); o.keptByNumber {
		naming = nil // the roles will show whether that column is the model's
	}
	if g.names, err = nameColumns(ctx, g.source, written, tallies, naming); err != nil {
		return nil, err
	}
	tallies = extend(tallies, len(g.names))
	if g.roles, err = castRoles(g.source, g.names, tallies, o); err != nil {
		return nil, err
	}
	if g.target != nil && o.Target == "" && o.Schema == nil {
		g.questionTarget(ctx)
	}
	g.sortFields(tallies)
	for _, f := range slices.Concat(g.parsed, g.copied) {
		if err := g.heed(f, tallies[f.column], o); err != nil {
			return nil, err
		}
	}
	return g, nil
}

// heed notes the doubts that the first rows raise about a field, and refuses those that no later row can settle.
func (g *grid) heed(f *field, t tally, o Options) error {
	const several, days = 3, 1<<32 - 2 // the bits 1 to 31
	switch {
	case f.kind == textKind:
		return nil
	case t.clash > 0 && t.kind == numberKind:
		return g.cellError(t.clash, f, fmt.Errorf("the currency is not %c, as it is above; convert the amounts to one", t.currency))
	case t.afterMonth&^days == 0 && bits.OnesCount64(t.afterMonth) >= 28:
		return data.Invalid("%s, column %s: in dates such as Jan-15 the number may be a day or a year; write the year in full, or name the column in --text", g.source, f.name)
	case t.grouped && o.Decimal == "":
		g.grouped = append(g.grouped, f)
	}
	g.spelling.pointInDoubt = g.spelling.pointInDoubt || min(t.hundreds, t.thousands) >= several
	g.guessesPoint = g.guessesPoint || t.thousands > 0 && g.spelling.mark == 0
	return nil
}

func tooWide(source string) error {
	return data.Invalid("%s has more columns than the limit of %d; write data this wide as LIBSVM text", source, MaxColumns)
}

// freeForm reports whether people lay out the format by hand, with titles and totals.
func (s *sheet) freeForm() bool { return s.names == nil && !s.headerless }

func (g *grid) readHeader(ctx context.Context, o Options) (names []string, err error) {
	if !g.freeForm() {
		return g.sheet.names, nil
	}
	h, err := findHeader(g.source, g.pending, o.Header, wantedNames(o), &g.spelling)
	if err != nil {
		return nil, err
	}
	if g.firstLine = h.firstLine; h.skipped > 0 {
		job.Notice(ctx, "%s: skipped the text above the table; if the header is there, give --header with its line", g.source)
	}
	if h.names == nil && h.firstLine > 0 && o.Header == "" {
		job.Notice(ctx, "%s: found no header, so columns go by position; if there is one, give --header with its line", g.source)
	}
	if len(h.names) > 1 && slices.ContainsFunc(h.names, func(name string) bool { return name != "" && !isValue(name) }) {
		g.header = h.names
	}
	return h.names, nil
}

func (g *grid) sortFields(tallies []tally) {
	for _, f := range g.inputs {
		shown := tallies[f.column].kind
		if f.kind == undecided && shown != textKind {
			f.kind = shown
		}
		// Other dates wait for a cell that shows the order of day and month.
		if f.kind == numberKind || f.kind == truthKind || f.kind == dateKind && shown == dateKind {
			g.parsed = append(g.parsed, f)
		} else {
			g.copied = append(g.copied, f)
		}
	}
	g.copied = slices.Concat(g.copied, g.kept, g.moreTargets, []*field{g.target, g.weight, g.variance, g.group, g.time})
	g.copied = slices.DeleteFunc(g.copied, func(f *field) bool { return f == nil })
	for j, name := range g.names {
		if name != "" {
			g.width = j + 1
		}
	}
}

// advance reads the next batch of blocks.
func (g *grid) advance(ctx context.Context) (err error) {
	if err := ctx.Err(); err != nil {
		return err
	}
	if g.pending, g.last, err = g.sheet.next(); err != nil {
		return err
	}
	if g.last && len(g.pending) > 0 && g.freeForm() {
		if g.summaries = summaryLines(g.pending[max(0, len(g.pending)-2):]); g.summaries != nil {
			job.Notice(ctx, "%s: left out %s of totals, from line %d on", g.source, words.Count(len(g.summaries), "row"), g.summaries[0])
		}
	}
	return nil
}

// body returns the pending blocks without the rows above and below the data.
func (g *grid) body() []block {
	blocks := make([]block, len(g.pending))
	for k, b := range g.pending {
		blocks[k] = block{b.size, func(visit func(*row) error) error {
			return b.each(func(r *row) error {
				if _, sums := slices.BinarySearch(g.summaries, r.line); sums || r.line < g.firstLine || g.repeatsHeader(r) {
					return nil
				}
				return visit(r)
			})
		}}
	}
	return blocks
}

// repeatsHeader finds the header of a later file among files that were joined.
func (g *grid) repeatsHeader(r *row) bool {
	return g.header != nil && len(r.texts) == len(g.header) &&
		strings.TrimPrefix(r.texts[0], "\ufeff") == g.header[0] && slices.Equal(r.texts[1:], g.header[1:])
}

// nextChunks parses the next batch, or returns io.EOF.
func (g *grid) nextChunks(ctx context.Context) ([]*chunk, error) {
	if g.pending == nil {
		if g.last {
			return nil, io.EOF
		}
		if err := g.advance(ctx); err != nil {
			return nil, err
		}
	}
	blocks := g.body()
	chunks := make([]*chunk, len(blocks))
	g.pending = nil
	return chunks, par.Try(len(blocks), func(k int) (err error) {
		chunks[k], err = g.parse(blocks[k])
		return err
	})
}

func (g *grid) next(ctx context.Context) (*Table, error) {
	chunks, err := g.nextChunks(ctx)
	if err != nil {
		return nil, err
	}
	return g.assemble(ctx, chunks)
}

func (g *grid) all(ctx context.Context) (*Table, error) {
	var all []*chunk
	for bytes := 0; ; {
		least := float64(g.rows) * float64(numberBytes*len(g.parsed)+textBytes*len(g.copied))
		if err := lines.Afford(ctx, g.source, max(least, float64(bytes))); err != nil {
			return nil, err
		}
		chunks, err := g.nextChunks(ctx)
		if errors.Is(err, io.EOF) {
			return g.assemble(ctx, all)
		} else if err != nil {
			return nil, err
		}
		for _, c := range chunks {
			if len(c.lines) > 0 {
				all, bytes = append(all, c), bytes+c.bytes()
			}
		}
	}
}

func place(source string, line int, numbered bool) string {
	if numbered {
		return fmt.Sprintf("%s, row %d", source, line)
	}
	return fmt.Sprintf("%s, line %d", source, line)
}

func (g *grid) place(line int) string { return place(g.source, line, g.numbered) }

// cellError says where a cell could not be read, and what would help.
func (g *grid) cellError(line int, f *field, cause error) error {
	advice := ""
	if _, stray := errors.AsType[strayError](cause); stray {
		advice = "; correct it, or give it in --missing if it means no value"
		if g.schema == nil && f != g.weight && f != g.variance && f != g.time {
			advice += ", or name the column in --text or --ignore"
		}
	}
	return data.Invalid("%s, column %s: %w%s", g.place(line), f.name, cause, advice)
}
