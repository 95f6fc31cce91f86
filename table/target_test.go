package table_test

import (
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
		"padded":         target("007 010 007 010", `["007" "010" "007" "010"]`),
		"long":           target(a+" "+b+" "+a+" "+a, `["`+a+`" "`+b+`" "`+a+`" "`+a+`"]`),
		"plain":          target("0 10 0 10", "[0 10 0 10]"),
		"padded at will": target("07 7 10 10", "[7 7 10 10]"),
		"padded amounts": target("007 012 150 033", "[7 12 150 33]"),
	})
}

func TestLikelyMistakesGetANotice(t *testing.T) {
	for _, r := range []reading{
		{file: "Label,a,b\nno,1,2", want: `the target is b, the last column; to predict Label, give --target "Label"`},
		{file: "Label,a,b\nno,1,2", options: table.Options{Target: "b"}},
		{file: "class,a,outcome\nno,1,2"},
		{file: "a,y,ID\n1,no,2", want: "if it only names the rows"},
		{file: "a,due\n1,2024-01-31", want: "days since 1970-01-01"},
		{file: "1 0:1 1:2", want: "off by one", options: table.Options{Schema: &data.Schema{Width: 2, Numbering: data.FromOne}}},
	} {
		var notices string
		must(read(job.WithNotices(t.Context(), func(message string) { notices += message }), r.file, r.options))
		if !strings.Contains(notices, r.want) || r.want == "" && notices != "" {
			t.Errorf("%q: got %q, want %q", r.file, notices, r.want)
		}
	}
}
