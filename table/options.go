package table

import (
	"io"
	"os"
	"slices"
	"strconv"

	"github.com/kernfit/kernfit/data"
)

// Options say what the columns of a file are for. The zero value takes the
// last column as the target and all others as inputs.
//
// A column is given by its name, in any letter case, or by its number from 1.
type Options struct {
	// Target is the column to predict. It defaults to the Schema's, and
	// without one to the last column that has no other role. Several numeric
	// targets are parted by commas, unless one column has that whole name.
	Target string
	// NoTarget reads no target. Without a Schema, every column of a table is then an input.
	NoTarget bool
	// Classify says that the target is for a classifier, to which 1.1 and 1.10 are two classes.
	Classify bool
	// Ignore lists columns that are not inputs.
	Ignore []string
	// Weight is the column of row weights.
	Weight string
	// Variance is the column of the known noise variances of the targets.
	Variance string
	// Keep lists columns to copy into [Table.Kept]. They are inputs only where a Schema says so.
	Keep []string
	// Group is the column that gives the set's Groups. It is no input.
	Group string
	// Time is the column of dates or numbers that gives the set's Times. It stays an input unless it is ignored.
	Time string
	// Text lists columns to read as categories or text, whatever they hold.
	Text []string

	// Schema, a fitted model's, picks the inputs and fixes their kinds. Other
	// columns may hold anything, and the target may be absent.
	Schema *data.Schema
	// Classes, a fitted classifier's, give the spelling of the target's labels.
	Classes []string

	// Stdin is read for the path "-". Nil stands for [os.Stdin].
	Stdin io.Reader `json:"-"`
	// File, if set, is read and closed in place of the path, which then only names it.
	File *os.File `json:"-"`

	Dialect

	// partial says that the file is a shard, and keptByNumber that it has no header and Keep has a column's number.
	partial, keptByNumber bool
}

// A Dialect settles what the content of a file leaves open. Zero fields are detected.
type Dialect struct {
	// Header is the line that holds the column names, from 1, or "none".
	Header string
	// Separator is one character, "tab" or "space", which stands for any run of blanks.
	Separator string
	// Decimal is "point" or "comma".
	Decimal string
	// Dates is the order in dates such as 01/02/2024: "dmy", "mdy" or "ymd".
	Dates string
	// Missing lists further spellings of a missing cell.
	Missing []string
	// Encoding names the character set of text without a byte order mark, such as "windows-1252". It defaults to UTF-8.
	Encoding string
	// Sheet is the name of a workbook's sheet, or its number from 1.
	Sheet string
}

func (o Options) check() error {
	if o.NoTarget && o.Target != "" {
		return data.Invalid("--target %s was given, but no target is wanted here", o.Target)
	}
	return o.Check()
}

// Check reports a setting that has no meaning.
func (d Dialect) Check() error {
	line, _ := strconv.Atoi(d.Header)
	_, named := namedSeparators[d.Separator]
	switch {
	case d.Header != "" && d.Header != noHeader && line < 1:
		return data.Invalid("--header is %q; it must be a line number or none", d.Header)
	case !named && (len(d.Separator) > 1 || d.Separator != "" && !isSeparator(d.Separator[0])):
		return data.Invalid("--separator is %q; it must be one ASCII mark, tab or space", d.Separator)
	case !slices.Contains([]string{"", "point", "comma"}, d.Decimal):
		return data.Invalid("--decimal is %q; it must be point or comma", d.Decimal)
	case !slices.Contains([]string{"", dayFirst, monthFirst, yearFirst}, d.Dates):
		return data.Invalid("--dates is %q; it must be dmy, mdy or ymd", d.Dates)
	}
	return nil
}
