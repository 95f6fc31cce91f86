package pagetest

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var (
	number     = regexp.MustCompile(`[-+]?\d(?:[\d,]*\d)?(?:\.\d+)?(?:e[-+]?\d+)?(?: ?m?s\b)?`)
	percentage = regexp.MustCompile(`([\d.]+)%`)
	printing   = regexp.MustCompile(`(?:fmt\.Println|print)\(.*\) +(?://|#) (.*)`)
)

// printed returns the lines that the comments in code say it prints.
func printed(code string) (excerpt string) {
	for _, call := range printing.FindAllStringSubmatch(code, -1) {
		excerpt += call[1] + "\n"
	}
	return excerpt
}

// checkExcerpt wants each line of the excerpt in the output, in that order.
func checkExcerpt(t *testing.T, command, output, excerpt string) {
	t.Helper()
	rest := strings.Split(output, "\n")
	for want := range strings.Lines(excerpt) {
		if want = strings.TrimSpace(want); want == "" || want == "…" {
			continue
		}
		k := slices.IndexFunc(rest, func(got string) bool { return sameLine(got, want) })
		if k < 0 {
			t.Errorf("%s\ndoes not print, in its place, the line\n%s\nbut:\n%s", command, want, output)
			return
		}
		rest = rest[k+1:]
	}
}

// sameLine ignores spacing and numbers, which differ between processors, but
// percentages must agree within three points. In want, … stands for any text.
func sameLine(got, want string) bool {
	words := func(line string) string { return strings.Join(strings.Fields(number.ReplaceAllString(line, "0")), " ") }
	pattern := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(words(want)), "…", ".*") + "$")
	return pattern.MatchString(words(got)) &&
		slices.EqualFunc(percentage.FindAllStringSubmatch(got, -1), percentage.FindAllStringSubmatch(want, -1), func(a, b []string) bool {
			x, _ := strconv.ParseFloat(a[1], 64)
			y, _ := strconv.ParseFloat(b[1], 64)
			return math.Abs(x-y) <= 3
		})
}
