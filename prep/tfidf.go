package prep

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/par"
)

// TFIDF turns text into sparse columns, one per term. Terms are runs of words,
// where marks such as $ and ! are words too, and runs of characters within a
// word, which survive misspelling. Letter case is ignored.
//
// A term that occurs c times in a cell, and in m of n training rows, gets
// (1 + ln c)·(1 + ln((1 + n)/(1 + m))). Each cell then has length 1, shared
// equally between words and characters.
type TFIDF struct {
	// Words is the most words in a term: 2 if left out, and 0 for no such terms.
	Words *int `json:"words,omitempty"`
	// Chars is the most characters in a term: 5 if left out, and 0 for no such terms.
	Chars *int `json:"chars,omitempty"`
	// MinRows drops the terms of fewer rows. Left out, it is 2, or 1 with under 200 rows or no target.
	MinRows int `json:"min_rows,omitempty"`
	// MaxTerms keeps only so many of the commonest terms, of each kind and column: 200,000 if left out.
	MaxTerms int `json:"max_terms,omitempty"`
	// On names the columns. Left out, it is all text that has not been encoded as categories.
	On []string `json:"on,omitempty"`
}

const (
	defaultWords, defaultChars = 2, 5
	defaultMaxTerms            = 200_000
	longestGram                = 16
	// smallCorpus is the number of rows below which even a term of one row is worth keeping.
	smallCorpus = 200
)

// ReadsText implements [TextReader].
func (t TFIDF) ReadsText() []string { return t.On }

// Fit implements [Step].
func (t TFIDF) Fit(ctx context.Context, d *data.Set) (Transform, error) { return gatherRows(ctx, t, d) }

func (t TFIDF) gather(ctx context.Context, d source) (Transform, error) {
	words, chars := *cmp.Or(t.Words, new(defaultWords)), *cmp.Or(t.Chars, new(defaultChars))
	switch {
	case min(words, chars) < 0 || max(words, chars) > longestGram || words+chars == 0:
		return nil, data.Invalid("tfidf: words is %d and chars is %d; they must be from 0 to %d, and not both 0", words, chars, longestGram)
	case t.MinRows < 0 || t.MaxTerms < 0:
		return nil, data.Invalid("tfidf: min_rows is %d and max_terms is %d; neither may be negative", t.MinRows, t.MaxTerms)
	}
	names := t.On
	if len(names) == 0 {
		names = d.Schema().Text
	}
	if len(names) == 0 {
		return nil, data.Invalid("tfidf: the data has no text column")
	}
	fitted := &Vocabularies{Width: d.X.Width()}
	for _, name := range names {
		if _, _, err := takeText(d.Text, name); err != nil {
			return nil, data.Invalid("tfidf: %w", err)
		}
		length := math.Sqrt(1 / float64(min(words, 1)+min(chars, 1)))
		for _, v := range []*Vocabulary{{Longest: words}, {Longest: chars, Chars: true}} {
			if v.Column, v.Length = name, length; v.Longest == 0 {
				continue
			}
			if err := t.learn(ctx, v, d); err != nil {
				return nil, err
			}
			fitted.Parts = append(fitted.Parts, v)
		}
	}
	return fitted, nil
}

// A frequency is the weight of the rows that have a term.
type frequency struct {
	term   string
	weight float64
	last   int // the latest row that was counted
}

// learn fills in the terms of v.
func (t TFIDF) learn(ctx context.Context, v *Vocabulary, d source) error {
	terms, rows, err := d.terms(ctx, v)
	if err != nil {
		return err
	}
	if t.MinRows == 0 && rows >= smallCorpus && d.Target != nil {
		t.MinRows = 2
	}
	if t.MinRows > 1 {
		terms = slices.DeleteFunc(terms, func(f frequency) bool { return f.weight < float64(t.MinRows) })
	}
	byTerm := func(a, b frequency) int { return strings.Compare(a.term, b.term) }
	if most := cmp.Or(t.MaxTerms, defaultMaxTerms); len(terms) > most {
		slices.SortFunc(terms, func(a, b frequency) int { return cmp.Or(cmp.Compare(b.weight, a.weight), byTerm(a, b)) })
		terms = terms[:most]
	}
	if slices.SortFunc(terms, byTerm); d.Target == nil {
		terms, v.Open = append(terms, frequency{term: "(others)"}), true
	}
	v.Terms, v.Rarity = make([]string, len(terms)), make([]float64, len(terms))
	for k, f := range terms {
		v.Terms[k], v.Rarity[k] = strings.Clone(f.term), 1+math.Log((1+rows)/(1+f.weight))
	}
	return ctx.Err()
}

// A tally counts terms in the order of their first use.
type tally struct {
	position map[string]int
	terms    []frequency
}

func (t *tally) of(term string) *frequency {
	k, known := t.position[term]
	if !known {
		k = len(t.terms)
		t.position[term], t.terms = k, append(t.terms, frequency{term: term, last: -1})
	}
	return &t.terms[k]
}

// termsOf is [source.terms] for rows in memory.
func termsOf(ctx context.Context, v *Vocabulary, d *data.Set) (_ []frequency, rows float64, _ error) {
	cells, _, err := takeText(d.Text, v.Column)
	if err != nil {
		return nil, 0, err
	}
	// Each part has a tally of its own to merge, so parts are few and large.
	const mostParts, leastRows = 16, 2000
	parts := min(mostParts, (len(cells)+leastRows-1)/leastRows)
	tallies := make([]tally, parts)
	err = par.Try(parts, func(p int) error {
		part := tally{position: map[string]int{}}
		for i := p * len(cells) / parts; i < (p+1)*len(cells)/parts && ctx.Err() == nil; i++ {
			v.grams(cells[i], func(gram string) {
				if f := part.of(gram); f.last != i {
					f.weight, f.last = f.weight+d.Weight(i), i
				}
			})
		}
		tallies[p] = part
		return ctx.Err()
	})
	total := &tallies[0]
	for p := 1; p < parts && err == nil; p++ {
		for _, f := range tallies[p].terms {
			total.of(f.term).weight += f.weight
		}
		err = ctx.Err()
	}
	return total.terms, d.TotalWeight(), err
}
