package table

import (
	"context"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/lines"
)

// arrived returns the whole lines at the start of a live input, as soon as they hold a row of data.
func (in *input) arrived() string {
	for want := 1; ; want = in.Buffered() + 1 {
		_, err := in.Peek(want) // the next Read reports any failure
		buffered, _ := in.Peek(in.Buffered())
		head := string(buffered)
		if err != nil || isBinary(head) {
			return head
		}
		if head = head[:strings.LastIndexAny(head, "\r\n")+1]; holdsRow(head) {
			return head
		}
	}
}

// holdsRow reports whether some lines go beyond a title and a header: one has a value, or several have words in cells.
func holdsRow(head string) bool {
	const separators = ",;\t|"
	seen, wide := 0, 0
	for line := range strings.FieldsFuncSeq(head, func(c rune) bool { return c == '\r' || c == '\n' }) {
		cells := strings.FieldsFunc(line, func(c rune) bool { return strings.ContainsRune(separators, c) })
		if len(cells) > 1 {
			wide++
		}
		hasValue := slices.ContainsFunc(cells, func(cell string) bool { return isValue(strings.Trim(cell, `" `)) })
		spaced := len(cells) == 1 && strings.TrimSpace(line) != "" && isValue(strings.Fields(line)[0])
		if seen++; hasValue || spaced || startsAsJSON(line) || startsAsLIBSVM(line) || wide == 2 || seen == 4 {
			return true
		}
	}
	return false
}

// openLiveGrid lays out a table by the head of in, without its broken lines, and consumes none of it.
func openLiveGrid(ctx context.Context, in *input, s syntax, o Options) (*liveGrid, error) {
	open, sound := openJSON, func(_ int, line string) bool { return isRow(line) }
	if first, _, _ := strings.Cut(strings.TrimSpace(in.head()), "\n"); s == delimitedSyntax {
		f, _ := newDelimited(in, o)
		open, sound = openDelimited, f.soundLines(in.head())
	} else if strings.HasPrefix(first, "[{") || len(strings.TrimSpace(first)) == 1 {
		return nil, data.Invalid("%s is one JSON value, and a stream needs JSON Lines: a row on each line", in.name)
	}
	var text strings.Builder
	number := 0
	for line := range strings.Lines(in.head()) {
		if strings.TrimSpace(line) != "" && !sound(number, line) {
			line = "\n"
		}
		number++
		text.WriteString(line)
	}
	head := &input{name: in.name}
	head.readFrom(strings.NewReader(text.String()))
	f, err := openGrid(ctx, open, head, o)
	if err != nil {
		return nil, err
	}
	return newLiveGrid(f.(*grid), o)
}

// soundLines returns a test for the lines of head, from 0, that cannot mislead as to the
// columns. Others have a stray quote, or hold values in more cells than most lines have.
func (f delimited) soundLines(head string) func(number int, line string) bool {
	rows, counts, usual := sampleRows(head, f.separator), map[int]int{}, MaxColumns
	for _, r := range rows {
		if counts[len(r.texts)]++; 2*counts[len(r.texts)] > len(rows) {
			usual = len(r.texts)
		}
	}
	return func(number int, line string) bool {
		b, err := f.ofLines(lines.Block{Text: line})
		return err == nil && b.each(func(r *row) error {
			if number > 0 && len(r.texts) > usual && slices.ContainsFunc(r.texts, isValue) {
				return errEnough
			}
			return nil
		}) == nil
	}
}
