package table

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/decimal"
	"github.com/kernfit/kernfit/job"
)

// tidy cleans a cell of categories or free text. A missing one becomes "".
func (s *spelling) tidy(cell *string) error {
	if !utf8.ValidString(*cell) {
		return notUTF8(*cell)
	}
	if *cell = cleanText(*cell); s.missingText(*cell) {
		*cell = ""
	}
	return nil
}

func notUTF8(cell string) error {
	return fmt.Errorf("%.40q is not UTF-8; save the file as UTF-8, or give --encoding, such as --encoding windows-1252", cell)
}

// cleanText removes the differences that nobody sees: padding, no-break spaces, and how accents are stored.
func cleanText(cell string) string {
	cell = strings.TrimSpace(strings.TrimRight(cell, "\x00"))
	var bits byte
	for i := range len(cell) {
		bits |= cell[i]
	}
	if bits < utf8.RuneSelf {
		return cell
	}
	return norm.NFC.String(strings.ReplaceAll(cell, "\u00a0", " "))
}

func isNumberLabel(name string) bool {
	x, ok := decimal.Parse(name, '.')
	return ok && data.NumberLabel(x) == name
}

// A speller gives the labels that differ only in letter case, spacing or a final period one spelling.
type speller struct {
	classes []string // those of the model, or of earlier batches
}

// respell rewrites labels as the known classes spell them, or else as most rows do.
func (s *speller) respell(ctx context.Context, labels []string) {
	count := map[string]int{}
	for _, label := range labels {
		count[label]++
	}
	changes := s.changes(ctx, count)
	for i := 0; i < len(labels) && len(changes) > 0; i++ {
		if usual, changed := changes[labels[i]]; changed {
			labels[i] = usual
		}
	}
}

// changes returns the usual spelling of each label that has another, given their numbers of rows.
func (s *speller) changes(ctx context.Context, count map[string]int) map[string]string {
	known, spelled := map[string]bool{}, map[string]string{}
	for _, class := range s.classes {
		known[class], spelled[foldLabel(class)] = true, class
	}
	commonFirst := slices.Sorted(maps.Keys(count))
	slices.SortStableFunc(commonFirst, func(a, b string) int { return count[b] - count[a] })
	changes, initials := map[string]string{}, areInitials(commonFirst)
	for _, label := range commonFirst {
		usual, seen := spelled[foldLabel(label)]
		switch {
		case known[label] || label == "":
		case seen && (known[usual] || initials || isSlip(label, count[label], count[usual])):
			changes[label] = usual
			job.Notice(ctx, "read the label %q as %q in %d rows", label, usual, count[label])
		default:
			if s.classes = append(s.classes, label); !seen {
				spelled[foldLabel(label)] = label
			}
		}
	}
	return changes
}

func foldLabel(label string) string {
	return strings.TrimSuffix(strings.Join(strings.Fields(strings.ToLower(norm.NFKC.String(label))), " "), ".")
}

// areInitials reports whether the labels are those of yes and no, true and false, or male and female.
func areInitials(labels []string) bool {
	return slices.ContainsFunc([]string{"yYnN", "tTfF", "mMfF"}, func(letters string) bool {
		return !slices.ContainsFunc(labels, func(label string) bool { return len(label) > 1 || !strings.Contains(letters, label) })
	})
}

// isSlip reports whether a label is its commoner twin, mistyped. Short codes
// such as a and A, or Aa and AA, are classes of their own unless one is rare.
func isSlip(label string, rows, twinRows int) bool {
	const longestCode, rare = 2, 20
	return utf8.RuneCountInString(label) > longestCode || strings.EqualFold(label, "no") || strings.EqualFold(label, "ok") ||
		rows == 1 && twinRows > 2 || rows*rare < twinRows
}
