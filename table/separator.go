package table

import (
	"slices"
	"strings"

	"github.com/kernfit/kernfit/internal/lines"
)

const (
	blanks    = ' '  // the separator that stands for any run of spaces and tabs
	oneColumn = 0x1f // the separator of a file that has none
)

var namedSeparators = map[string]byte{"tab": '\t', `\t`: '\t', "space": blanks, "none": oneColumn}

func isSeparator(c byte) bool {
	return c > 0 && c < 0x7f && !strings.ContainsRune("\"\r\n", rune(c))
}

// declaredSeparator reads a first line such as sep=; which tells Excel the separator.
func declaredSeparator(head string) (byte, bool) {
	line, _, _ := strings.Cut(head, "\n")
	line = strings.Trim(line, "\"\r ")
	if len(line) == len("sep=;") && strings.EqualFold(line[:4], "sep=") && isSeparator(line[4]) {
		return line[4], true
	}
	return 0, false
}

// detectSeparator returns the separator that gives the most rows the same
// width. A tie goes to the mark that is rarer inside cells.
func detectSeparator(head string) byte {
	best, mostRows := byte(oneColumn), 0
	for _, separator := range []byte{'\t', ';', '|', ',', blanks} {
		if separator == blanks && mostRows > 0 || !strings.Contains(head, string(rune(separator))) {
			continue
		}
		rows := sampleRows(head, separator)
		if agreeing := agreeingRows(rows); agreeing > mostRows && plausible(separator, rows) {
			best, mostRows = separator, agreeing
		}
	}
	return best
}

// sampleRows splits the first rows of head.
func sampleRows(head string, separator byte) (rows []row) {
	const enough = 64
	if end := strings.LastIndexByte(head, '\n'); len(head) == headSize && end > 0 {
		head = head[:end]
	}
	f, text := delimited{separator: separator}, []byte(head)
	_, _ = f.cut(text, 1, true) // only to move quotes past spaces; a wrong separator may well fail
	_ = f.each(lines.Block{Text: string(text), Line: 1}, func(r *row) error {
		if rows = append(rows, row{line: r.line, texts: slices.Clone(r.texts)}); len(rows) == enough {
			return errEnough
		}
		return nil
	})
	return rows
}

// agreeingRows counts the rows of the commonest width above 1. It returns 0
// where the separator seems to be just a mark in one column of text.
func agreeingRows(rows []row) int {
	count, most, split := map[int]int{}, 0, 0
	for _, r := range rows {
		if width := len(r.texts); width > 1 {
			count[width]++
			most, split = max(most, count[width]), split+1
		}
	}
	if most == 0 {
		return 0
	}
	below := len(rows) - slices.IndexFunc(rows, func(r row) bool { return len(r.texts) > 1 })
	titled := len(rows[0].texts) == 1
	if 2*split <= below || titled && (5*most < 4*below && below-most > 3 || most == 1 && len(rows) > 2) {
		return 0
	}
	return most
}

// plausible rules out the spaces of prose, and the commas of a single column of numbers such as 1,5.
func plausible(separator byte, rows []row) bool {
	var cells, numbers, decimals int
	for _, r := range rows {
		for _, cell := range r.texts {
			if cells++; isNumber(strings.TrimSpace(cell)) {
				numbers++
			}
		}
		if _, ok := parseNumber(strings.Join(r.texts, ","), ','); ok {
			decimals++
		}
	}
	switch separator {
	case blanks:
		return 2*numbers >= cells || len(rows[0].texts) > 2 && len(rows) > 2 && agreeingRows(rows) == len(rows)
	case ',':
		return len(rows[0].texts) > 1 || decimals < len(rows)-1
	}
	return true
}
