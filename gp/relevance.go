package gp

import (
	"cmp"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
)

// relevance ranks the columns that have lengths of their own. One with several is ranked by the shortest.
func relevance(parameters []kernel.Parameter, d *data.Set) []model.Relevance {
	lengths := map[string]float64{}
	for _, p := range parameters {
		if length, seen := lengths[p.Column]; p.Column != "" && (!seen || p.Value < length) {
			lengths[p.Column] = p.Value
		}
	}
	if len(lengths) == 0 {
		return nil
	}
	var ranking []model.Relevance
	_, spreads := d.X.Spreads(d.Weights)
	for j, spread := range spreads {
		if length, found := lengths[d.ColumnName(j)]; found {
			ranking = append(ranking, model.Relevance{Column: d.ColumnName(j), Length: length, Relevance: spread / length})
		}
	}
	slices.SortStableFunc(ranking, func(a, b model.Relevance) int { return cmp.Compare(b.Relevance, a.Relevance) })
	return ranking
}
