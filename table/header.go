package table

import (
	"errors"
	"strconv"
	"strings"

	"github.com/kernfit/kernfit/data"
)

const (
	noHeader = "none"
	// maxTitleRows is how far down a header is looked for.
	maxTitleRows = 30
	// sampleSize is the number of rows that tell a header from data.
	sampleSize = 3 * maxTitleRows
)

// A header says where the data starts and what its columns are called.
type header struct {
	names     []string // nil in a file without any
	firstLine int      // no row of data is above it
	skipped   int      // rows above the table, such as titles
}

// findHeader finds the header among the first rows. wanted are names that the caller expects in it.
func findHeader(source string, blocks []block, option string, wanted []string, s *spelling) (header, error) {
	line, _ := strconv.Atoi(option)
	rows, err := firstRows(blocks, line)
	switch {
	case err != nil || option == noHeader || len(rows) == 0 && line == 0:
		return header{}, err
	case line > 0 && (len(rows) == 0 || rows[0].line != line):
		return header{}, data.Invalid("%s: --header is %d, but that line is empty", source, line)
	case line > 0:
		return headerAt(rows, 0), nil
	}
	t := newTop(rows, s)
	if i := t.rowNaming(wanted); i >= 0 {
		return headerAt(rows, i), nil
	}
	if i := t.headerRow(); i >= 0 {
		return headerAt(rows, i), nil
	}
	i := t.firstOfTable()
	return header{firstLine: rows[i].line, skipped: i}, nil
}

func firstRows(blocks []block, fromLine int) (rows []row, err error) {
	for _, b := range blocks {
		err := b.each(func(r *row) error {
			if r.line >= fromLine {
				rows = append(rows, r.trimmed())
			}
			if len(rows) == sampleSize || len(rows) > 4 && len(rows)*len(r.texts) > blockCells {
				return errEnough
			}
			return nil
		})
		if errors.Is(err, errEnough) {
			break
		}
		if err != nil {
			return nil, err
		}
	}
	return rows, nil
}

func headerAt(rows []row, i int) header {
	names := rows[i].texts
	if len(names) > 1 && names[0] == "#" && len(rows) > i+1 && len(rows[i+1].texts) == len(names)-1 {
		names = names[1:] // NumPy writes its header as a comment
	}
	names[0] = strings.TrimPrefix(names[0], "# ")
	return header{names: names, firstLine: rows[i].line + 1, skipped: i}
}
