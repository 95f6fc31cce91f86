package prep

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/kernfit/kernfit/data"
)

// A role is what a text column holds.
type role int

const (
	category role = iota
	freeText
	identifier
)

// textRoles decides what each text column of d holds.
func (e Encode) textRoles(ctx context.Context, d *data.Set) []role {
	named, takesAny := []string{}, false
	for _, reader := range e.Readers {
		named, takesAny = append(named, reader.ReadsText()...), takesAny || len(reader.ReadsText()) == 0
	}
	roles := make([]role, len(d.Text))
	for k, column := range d.Text {
		if roles[k] = freeText; !slices.Contains(named, column.Name) && !d.Encoded {
			roles[k] = e.textRole(ctx, column, d.X.Width()+len(d.Text) == 1)
		}
	}
	if takesAny && !slices.Contains(roles, freeText) {
		for k := range roles {
			if roles[k] == category {
				roles[k] = freeText
			}
		}
	}
	return roles
}

// textRole judges a column by its name, by how often its cells repeat and by how many words they have.
func (e Encode) textRole(ctx context.Context, column data.TextColumn, alone bool) role {
	const (
		manyPhrases = 100 // of two words, from which they are text, so that a new one is not merely unseen
		phrase      = 4   // mean words from which many values are text, though they repeat
		sentence    = 8   // mean words from which any values are
		sequence    = 20  // mean length from which unbroken letters are DNA or the like, and no code
	)
	h, s := hintOf(column.Name), describe(column.Values)
	unique := nearlyUnique(s.distinct, s.cells)
	isCode := h.namedAsID(s.distinct, s.cells) && s.words < phrase || unique && s.words < 1.5 && (s.length < sequence || s.digits)
	switch {
	case isCode && !slices.Contains(e.Keep, column.Name) && (!alone || h == saysID):
		noticeLeftOut(ctx, column.Name)
		return identifier
	case unique, s.words >= sentence, s.words >= phrase && s.distinct > fewCodes, s.words >= 2 && s.distinct > min(s.cells/2, manyPhrases):
		return freeText
	case h.mayBeID(s.distinct):
		noticeUsed(ctx, column.Name)
	}
	return category
}

// textShape describes the cells of a column that are not missing.
type textShape struct {
	cells, distinct int
	words, length   float64 // means over the distinct cells
	digits          bool    // whether most distinct cells have one
}

func describe(cells []string) textShape {
	var s textShape
	var spaces, ideograms, length, digits int
	for cell, count := range distinctCells(cells) {
		s.cells, s.distinct = s.cells+count, s.distinct+1
		spaces, length = spaces+strings.Count(cell, " "), length+len(cell)
		for _, r := range cell {
			if unspaced(r) {
				ideograms++
			}
		}
		if strings.ContainsFunc(cell, unicode.IsDigit) {
			digits++
		}
	}
	const perWord = 3 // characters, in scripts without spaces
	n := float64(max(1, s.distinct))
	s.words = 1 + (float64(spaces)+float64(ideograms)/perWord)/n
	s.length, s.digits = float64(length)/n, 2*digits > s.distinct
	return s
}
