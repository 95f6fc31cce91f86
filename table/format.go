package table

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/data"
)

// A format turns an open file into tables.
type format interface {
	// next returns the next batch, perhaps of no rows, or io.EOF after the last.
	next(ctx context.Context) (*Table, error)
	// all returns every row.
	all(ctx context.Context) (*Table, error)
}

// binaryFormats are known by their first bytes.
var binaryFormats = []struct {
	magic string
	open  opener
}{
	{"PK\x03\x04", openWorkbook},
	{"PAR1\x15", openParquet},
	{"\x93NUMPY", openNpy},
	{"\xd0\xcf\x11\xe0", refuse("an old .xls or a password-protected workbook; save it as plain .xlsx or CSV")},
	{"\xfd7zXZ", refuse("compressed with xz; unpack it, or use gzip")},
	{"\x28\xb5\x2f\xfd", refuse("compressed with zstd; unpack it, or use gzip")},
	{"BZh9", refuse("compressed with bzip2; unpack it, or use gzip")},
}

func refuse(reason string) opener {
	return func(_ context.Context, in *input, _ Options) (*sheet, error) {
		return nil, data.Invalid("%s is %s", in.name, reason)
	}
}

func openFormat(ctx context.Context, in *input, o Options) (format, error) {
	head := in.head()
	for _, f := range binaryFormats {
		if strings.HasPrefix(head, f.magic) {
			return openGrid(ctx, f.open, in, o)
		}
	}
	if err := in.decode(o.Encoding); err != nil {
		return nil, err
	}
	switch syntax, err := in.syntax(o); {
	case err != nil:
		return nil, err
	case syntax == jsonSyntax:
		return openGrid(ctx, openJSON, in, o)
	case syntax == libsvmSyntax:
		return openLIBSVM(in, o)
	}
	return openGrid(ctx, openDelimited, in, o)
}

// A syntax is a format of text.
type syntax int

const (
	delimitedSyntax syntax = iota
	jsonSyntax
	libsvmSyntax
)

// syntax tells the format of decoded text.
func (in *input) syntax(o Options) (syntax, error) {
	head, extension := in.head(), filepath.Ext(strings.TrimSuffix(strings.ToLower(in.name), ".gz"))
	switch {
	case strings.Count(head, "\x00") > len(head)/8:
		return 0, data.Invalid("%s is not text, xlsx, Parquet or .npy; if it is UTF-16 without a byte order mark, give --encoding utf-16le", in.name)
	case o.Separator != "":
	case slices.Contains([]string{".json", ".jsonl", ".ndjson"}, extension), startsAsJSON(head):
		return jsonSyntax, nil
	case slices.Contains([]string{".libsvm", ".svm", ".svmlight"}, extension), startsAsLIBSVM(head):
		return libsvmSyntax, nil
	}
	return delimitedSyntax, nil
}

func isBinary(head string) bool {
	for _, f := range binaryFormats {
		if strings.HasPrefix(head, f.magic) {
			return true
		}
	}
	return false
}
