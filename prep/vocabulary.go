package prep

import (
	"context"
	"math"
	"slices"
	"strings"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/par"
)

// Vocabularies is the transform of [TFIDF]. Its columns follow the numeric
// ones, and are named column:words or column~characters.
type Vocabularies struct {
	// Width is the number of numeric columns that come before the terms.
	Width int           `json:"width"`
	Parts []*Vocabulary `json:"parts"`

	once    sync.Once
	columns []data.Column
}

// A Vocabulary holds the terms of one kind for one text column.
type Vocabulary struct {
	Column string `json:"column"`
	// Chars says that terms are runs of up to Longest characters, and not words.
	Chars   bool `json:"chars,omitempty"`
	Longest int  `json:"longest"`
	// Length is the Euclidean length of a cell that has any of the terms.
	Length float64  `json:"length"`
	Terms  []string `json:"terms"`
	// Rarity is each term's inverse document frequency.
	Rarity []float64 `json:"rarity"`
	// Open says that the last term stands for all unknown ones, by their joint length. Without
	// it, a foreign text would be a row of zeros, which is nearer to all rows than they are to each other.
	Open bool `json:"open,omitempty"`

	once     sync.Once
	position map[string]int32
}

// Apply implements [Transform].
func (vs *Vocabularies) Apply(ctx context.Context, d *data.Set) (*data.Set, error) {
	if err := checkWidth(d, vs.Width); err != nil {
		return nil, err
	}
	d = resized(d, vs.Width)
	blocks := make([]*data.Matrix, len(vs.Parts))
	err := par.Try(len(vs.Parts), func(k int) error {
		cells, _, err := takeText(d.Text, vs.Parts[k].Column)
		if err == nil {
			blocks[k], err = vs.Parts[k].encode(ctx, cells)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	x, err := join(true, append([]*data.Matrix{d.X}, blocks...)...)
	// Names are made once, or they would cost a single row far more than its terms.
	vs.once.Do(func() { vs.columns = vs.name(columnsOf(d)) })
	encoded := withFeatures(d, x, vs.columns)
	encoded.Text = nil
	for _, column := range d.Text {
		if !slices.ContainsFunc(vs.Parts, func(v *Vocabulary) bool { return v.Column == column.Name }) {
			encoded.Text = append(encoded.Text, column)
		}
	}
	return encoded, err
}

func (vs *Vocabularies) name(columns []data.Column) []data.Column {
	for _, v := range vs.Parts {
		prefix := v.Column + ":"
		if v.Chars {
			prefix = v.Column + "~"
		}
		names := prefix + strings.Join(v.Terms, prefix) // one allocation for all
		columns = slices.Grow(columns, len(v.Terms))
		for _, term := range v.Terms {
			length := len(prefix) + len(term)
			columns, names = append(columns, data.Column{Name: names[:length], Kind: data.Term}), names[length:]
		}
	}
	return columns
}

// Check implements [model.Checker].
func (vs *Vocabularies) Check() error {
	if vs.Width < 0 || slices.ContainsFunc(vs.Parts, func(v *Vocabulary) bool {
		return v == nil || len(v.Terms) != len(v.Rarity) || v.Open && len(v.Terms) == 0 || v.Longest < 1 || v.Longest > longestGram
	}) {
		return data.Invalid("a vocabulary needs a weight for each term, and terms of 1 to %d parts", longestGram)
	}
	return nil
}

func (v *Vocabulary) grams(text string, visit func(gram string)) {
	if v.Chars {
		charGrams(text, v.Longest, visit)
	} else {
		wordGrams(text, v.Longest, visit)
	}
}

// index must come before appendCell.
func (v *Vocabulary) index() {
	v.once.Do(func() {
		v.position = make(map[string]int32, len(v.Terms))
		for k, term := range v.Terms {
			if !v.Open || k+1 < len(v.Terms) {
				v.position[term] = int32(k)
			}
		}
	})
}

func (v *Vocabulary) encode(ctx context.Context, cells []string) (*data.Matrix, error) {
	const grain = 64 // cells to a task
	v.index()
	starts := make([]int, len(cells)+1)
	index, values := make([][]int32, len(cells)/grain+1), make([][]float64, len(cells)/grain+1)
	err := par.TryRanges(len(cells), grain, func(from, to int) error {
		var part data.Vector
		for i := from; i < to; i++ {
			before := len(part.Index)
			part = v.appendCell(part, cells[i])
			starts[i+1] = len(part.Index) - before
		}
		index[from/grain], values[from/grain] = part.Index, part.Values
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	for i := range cells {
		starts[i+1] += starts[i]
	}
	return data.NewSparse(len(v.Terms), starts, slices.Concat(index...), slices.Concat(values...))
}

// appendCell appends the columns and values of the terms in text to out.
func (v *Vocabulary) appendCell(out data.Vector, text string) data.Vector {
	start, unknown := len(out.Index), 0.0
	v.grams(text, func(gram string) {
		if k, known := v.position[gram]; known {
			out.Index = append(out.Index, k)
		} else {
			unknown++
		}
	})
	found := out.Index[start:]
	slices.Sort(found)
	out.Index = out.Index[:start]
	for len(found) > 0 {
		k, count := found[0], 1
		for count < len(found) && found[count] == k {
			count++
		}
		value := v.Rarity[k]
		if count > 1 {
			value *= 1 + math.Log(float64(count))
		}
		out.Index, out.Values, found = append(out.Index, k), append(out.Values, value), found[count:]
	}
	if last := len(v.Terms) - 1; v.Open && unknown > 0 {
		out.Index, out.Values = append(out.Index, int32(last)), append(out.Values, v.Rarity[last]*math.Sqrt(unknown))
	}
	if cell := out.Values[start:]; len(cell) > 0 {
		floats.Scale(v.Length/floats.Norm(cell, 2), cell)
	}
	return out
}
