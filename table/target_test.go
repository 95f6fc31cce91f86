package table_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/table"
)

func TestCodesInATargetKeepTheirDigits(t *testing.T) {
	target := func(cells, want string) reading {
		return reading{file: "x,y\n1," + strings.ReplaceAll(cells, " ", "\n1,"), want: "x=[1 1 1 1] →y=" + want}
	}
	const a, b = "12345678901234567890", "12345678901234567891"
	check(t, map[string]reading{
		"padded":              target("007 010 007 010", `["007" "010" "007" "010"]`),
		"long":                target(a+" "+b+" "+a+" "+a, `["`+a+`" "`+b+`" "`+a+`" "`+a+`"]`),
		"plain":               target("0 10 0 10", "[0 10 0 10]"),
		"padded at will":      target("07 7 10 10", "[7 7 10 10]"),
		"two versions":        target("1.1 1.10 1.1 1.10", `["1.1" "1.10" "1.1" "1.10"]`),
		"whole twins":         target("1 1.0 2 2.00", "[1 1 2 2]"),
		"amounts":             target("1.1 1.10 1.2 1.3", "[1.1 1.1 1.2 1.3]"),
		"versions as classes": {file: "x,y\n1,1.1\n1,1.2\n1,1.3\n1,1.10", options: table.Options{Classify: true}, want: `x=[1 1 1 1] →y=["1.1" "1.2" "1.3" "1.10"]`},
		"padded amounts":      target("007 012 150 033", "[7 12 150 33]"),
	})
}

func TestLikelyMistakesGetANotice(t *testing.T) {
	for _, r := range []reading{
		{file: "Label,a,b\nno,1,2", want: `the target is b, the last column; to predict Label, give --target "Label"`},
		{file: "Label,a,b\nno,1,2", options: table.Options{Target: "b"}},
		{file: "class,a,outcome\nno,1,2"},
		{file: "a,y,ID\n1,no,2", want: "if it only names the rows"},
		{file: "a,due\n1,2024-01-31", want: "are in days"},
		{file: "1 0:1 1:2", want: "off by one", options: numbered(5, data.FromOne)},
		{file: "1 2:1\n1 1:1\n1 1:2", want: "off by one", options: numbered(2, data.FromZero)},
		{file: "1 1:1", options: numbered(2, data.FromZero)},
		{file: "1 0:0 1:1 2:1", options: numbered(2, data.FromZero)},
		{file: "x,y\n1,1.1\n1,1.2\n1,1.3\n1,1.10", want: "1.1 and 1.10 are read as one number"},
	} {
		var notices string
		must(read(job.WithNotices(t.Context(), func(message string) { notices += message }), r.file, r.options))
		if !strings.Contains(notices, r.want) || r.want == "" && notices != "" {
			t.Errorf("%q: got %q, want %q", r.file, notices, r.want)
		}
	}
}

func numbered(width int, n data.Numbering) table.Options {
	return table.Options{Schema: &data.Schema{Width: width, Numbering: n}}
}

func TestRowsThatAreShiftedByOneIndexAreRefused(t *testing.T) {
	for file, n := range map[string]data.Numbering{"1 1:5 2:6 3:7": data.FromZero, "1 0:5 1:6 2:7": data.FromOne} {
		if _, err := read(t.Context(), file, numbered(3, n)); !errors.Is(err, data.ErrInvalid) || !strings.Contains(err.Error(), "off by one") {
			t.Errorf("%s: got %v", file, err)
		}
	}
}
