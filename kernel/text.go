package kernel

import (
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/kernfit/kernfit/data"
)

// textOf returns the cells of the one text column that a string kernel reads.
func textOf(d *data.Set, name string) ([]string, error) {
	if err := d.Check(); err != nil {
		return nil, err
	}
	switch len(d.Text) {
	case 0:
		return nil, data.Invalid("%s takes a column of text, and there is none", name)
	case 1:
		return d.Text[0].Values, nil
	}
	return nil, data.Invalid("%s takes one column of text; pick among %s, as in %[1]s(on=%[3]s)", name, strings.Join(d.Schema().Text, ", "), d.Text[0].Name)
}

// substrings yields each run of k characters in s.
func substrings(s string, k int) iter.Seq[string] {
	return func(yield func(string) bool) {
		from, count := 0, 0
		for at := 0; at < len(s) && k > 0; {
			_, size := utf8.DecodeRuneInString(s[at:])
			if at, count = at+size, count+1; count < k {
				continue
			}
			if !yield(s[from:at]) {
				return
			}
			_, size = utf8.DecodeRuneInString(s[from:])
			from += size
		}
	}
}
