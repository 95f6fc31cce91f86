package account

import (
	"fmt"
	"math"

	"github.com/kernfit/kernfit/internal/words"
)

// listedColumns is the number of columns that fit ranks. Inspect ranks all.
const listedColumns = 10

func (d Description) evidence(r *Account) {
	e := d.Evidence
	if e == nil {
		return
	}
	r.Set("converged", e.Converged)
	r.Set("log_marginal_likelihood", e.LogMarginalLikelihood)
	r.Set("jitter", e.Jitter)
	method, bound := "exact", ""
	if e.Inducing > 0 {
		r.Set("inducing", e.Inducing)
		method, bound = "sparse, on "+words.Count(e.Inducing, "inducing row"), "at least "
	}
	r.Set("sparse", e.Inducing > 0)
	r.Line("Posterior", "%s; log marginal likelihood %s%.3f", method, bound, e.LogMarginalLikelihood)
	if e.Noise != nil && e.Mean != nil {
		r.Set("noise", *e.Noise)
		r.Set("mean", *e.Mean)
		r.Line("Noise", "standard deviation %s", words.Rounded(math.Sqrt(*e.Noise)))
	}
	if e.Jitter > 0 {
		r.Line("Jitter", "%.3g, added to the diagonal", e.Jitter)
	}
}

func (d Description) relevance(r *Account) {
	if d.Evidence == nil || d.Evidence.Relevance == nil {
		return
	}
	ranking := d.Evidence.Relevance
	list := make([]map[string]any, len(ranking))
	for k, c := range ranking {
		if list[k] = map[string]any{"column": c.Column, "relevance": c.Relevance, "length": c.Length}; !words.Finite(c.Length) {
			list[k]["length"] = nil
		}
	}
	r.Set("relevance", list)
	b := r.Block("Columns by relevance", "lr")
	b.Add("column", "relevance", "length")
	b.Note = "Relevance is a column's standard deviation over its length."
	if !d.Complete && len(ranking) > listedColumns {
		b.Note += fmt.Sprintf(" kernfit inspect lists all %d.", len(ranking))
		ranking = ranking[:listedColumns]
	}
	for _, c := range ranking {
		b.Add(words.Clip(c.Column, words.WidestName), words.Rounded(c.Relevance), words.Rounded(c.Length))
	}
}
