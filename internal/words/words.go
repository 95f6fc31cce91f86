// Package words formats numbers, lists and users' text for people to read.
package words

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/rivo/uniseg"
)

// WidestName is the number of cells that users' text may take in a table.
const WidestName = 40

// Printable spells out, as Go escapes, the characters that could move a terminal's cursor or reorder its text.
func Printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Clip shortens text to the given number of terminal cells.
func Clip(text string, width int) string {
	if uniseg.StringWidth(text) <= width {
		return text
	}
	end, used := 0, 0
	for letters := uniseg.NewGraphemes(text); letters.Next(); {
		if used += letters.Width(); used >= width {
			break
		}
		_, end = letters.Positions()
	}
	return text[:end] + "…"
}

// Exact formats x with the fewest digits that read back as x.
func Exact(x float64) string { return string(AppendExact(make([]byte, 0, 32), x)) }

// AppendExact appends what [Exact] returns.
func AppendExact(text []byte, x float64) []byte {
	if size := math.Abs(x); size != 0 && (size < 1e-5 || size >= 1e16) {
		return strconv.AppendFloat(text, x, 'e', -1, 64)
	}
	return strconv.AppendFloat(text, x, 'f', -1, 64)
}

// Rounded formats x to four significant digits, or to a whole number where that has more.
func Rounded(x float64) string {
	switch size := math.Abs(x); {
	case size == 0:
		return "0"
	case size >= 999.95 && size < 1e12:
		return humanize.Comma(int64(math.Round(x)))
	}
	return fmt.Sprintf("%#.4g", x)
}

// Percent keeps the decimals that tell a share from 0% and 100%.
func Percent(share float64) string {
	decimals := 1
	if margin := min(share, 1-share); margin > 1e-12 && margin < 0.001 {
		decimals = int(-math.Log10(margin)) - 1
	}
	return fmt.Sprintf("%.*f%%", decimals, 100*share)
}

// Amount formats a number of rows, which weights can make fractional.
func Amount(x float64) string {
	if x == math.Trunc(x) && math.Abs(x) < 1e15 {
		return humanize.Comma(int64(x))
	}
	return Rounded(x)
}

// Count returns "1 row" or "2,000 rows".
func Count(n int, noun string) string {
	return humanize.Comma(int64(n)) + " " + english.PluralWord(n, noun, "")
}

// Listing joins the first few names.
func Listing(names []string) string {
	const shown = 12
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %s more", strings.Join(names[:shown-2], ", "), humanize.Comma(int64(len(names)-shown+2)))
}

// Duration gives whole milliseconds, or tenths of seconds.
func Duration(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%d ms", max(1, d.Milliseconds()))
	}
	return fmt.Sprintf("%.1f s", d.Seconds())
}

// Finite reports whether x is a number that can be written.
func Finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }
