package table

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
)

// areCodes reports whether a target's cells, though all digits, are a few
// names that reading them as numbers would change: 007, or more digits than a float64 has.
func (s *spelling) areCodes(cells []string) bool {
	const mostCodes, exactDigits = 1000, 15
	spelled, changed := map[string]string{}, false
	for _, cell := range cells {
		if cell = strings.TrimSpace(cell); s.missingNumber(cell) {
			continue
		}
		digits := strings.TrimLeft(cell, "0")
		if other, seen := spelled[digits]; !allDigits(cell) || seen && other != cell || len(spelled) > mostCodes {
			return false
		}
		spelled[digits], changed = cell, changed || len(cell) > 1 && cell[0] == '0' || len(cell) > exactDigits
	}
	return changed && 2*len(spelled) <= len(cells)
}

// partsTwins reports whether a target is to be read as labels because it has twins, such as the versions 1.1 and 1.10.
// As amounts they are equal, so that takes a classifier, or as few values as only classes have.
func (g *grid) partsTwins(ctx context.Context, cells []string) bool {
	const mostClasses = 1000
	spellings, numbers := map[string]bool{}, map[string]string{}
	var twins []string
	for _, cell := range cells {
		if cell = strings.TrimSpace(cell); spellings[cell] || g.spelling.missingNumber(cell) {
			continue
		}
		if spellings[cell] = true; len(spellings) > mostClasses {
			return false
		}
		number := withoutLastZeros(cell)
		if other, seen := numbers[number]; seen && strings.Contains(number, ".") {
			twins = []string{other, cell}
		}
		numbers[number] = cell
	}
	if twins == nil || g.classify || len(numbers) <= 2 {
		return twins != nil
	}
	job.Notice(ctx, "the target's %s and %s are read as one number; if they are two classes, name the column in --text", twins[0], twins[1])
	return false
}

// withoutLastZeros returns a plain decimal without those after its point, and any other cell as it is.
func withoutLastZeros(cell string) string {
	if whole, fraction, _ := strings.Cut(cell, "."); allDigits(whole) && allDigits(fraction) {
		return strings.TrimSuffix(strings.TrimRight(cell, "0"), ".")
	}
	return cell
}

// labelsOf names the classes of cells that were read as numbers. One that may have a twin, as 1.10 may, stays as it is written, and so does a code such as 007.
func labelsOf(cells []string, numbers []float64) []string {
	labels := make([]string, len(cells))
	for i, x := range numbers {
		cell := strings.TrimSpace(cells[i])
		if isCode := len(cell) > 1 && cell[0] == '0' && allDigits(cell); isCode || x != math.Trunc(x) && withoutLastZeros(cell) != cell {
			labels[i] = strings.Clone(cell)
		} else if !math.IsNaN(x) {
			labels[i] = data.NumberLabel(x)
		}
	}
	return labels
}

// targetNames are those that people give to a target and hardly to anything else.
var targetNames = []string{"target", "label", "class", "outcome", "response", "diagnosis"}

// questionTarget speaks up where the last column is the target for want of another, and the names suggest a mistake.
func (g *grid) questionTarget(ctx context.Context) {
	suggestive := func(f *field) bool { return slices.Contains(targetNames, data.FoldName(f.name)) }
	const notice = "the target is %s, the last column; "
	if k := slices.IndexFunc(g.inputs, suggestive); k >= 0 && !suggestive(g.target) {
		job.Notice(ctx, notice+"to predict %s, give --target %[2]q", g.target.name, g.inputs[k].name)
	} else if data.FoldName(g.target.name) == "id" {
		job.Notice(ctx, notice+"if it only names the rows, leave it out with --ignore", g.target.name)
	}
}
