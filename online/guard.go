package online

import (
	"errors"
	"math"
	"slices"

	"github.com/kernfit/kernfit/data"
)

var errWild = errors.New("is so far from the recent ones that it would spoil the model")

// A Guard keeps wild targets from the squared loss, whose step has no bound.
// A lasting change gets through after a few rows, which are then no longer rare.
type Guard struct {
	// Recent is a ring of the latest of Count targets, wild or not.
	Recent []float64 `json:"recent"`
	Count  int       `json:"count"`
	// Error is the largest recent error at a target that was let in.
	Error float64 `json:"error"`
}

const guardedRows = 200

// newGuard takes the targets of the sample as the recent ones.
func newGuard(targets []float64) *Guard {
	recent := slices.Clone(targets[max(0, len(targets)-guardedRows):])
	return &Guard{Recent: recent, Count: len(recent)}
}

func (g *Guard) clone() *Guard {
	if g == nil {
		return nil
	}
	return &Guard{slices.Clone(g.Recent), g.Count, g.Error}
}

func (g *Guard) damaged() bool {
	return g != nil && (len(g.Recent) != min(g.Count, guardedRows) || slices.ContainsFunc(g.Recent, math.IsNaN))
}

// admit reports a target that is [data.Target.Wild] among the recent ones.
func (g *Guard) admit(d *data.Set, i int, prediction float64) error {
	const (
		suspect = 3    // times the largest recent error; a wild target is further off still
		fading  = 0.99 // of that error, at each row
		// Among fewer targets, a gap comes by chance.
		fewest = 16
	)
	y, slot := d.Target.Values[i], g.Count%guardedRows
	if g.Count++; slot == len(g.Recent) {
		g.Recent = append(g.Recent, 0)
	}
	g.Recent[slot] = y
	miss := math.Abs(y - prediction)
	if miss > suspect*g.Error && g.Count >= fewest && slices.Contains((&data.Target{Values: g.Recent}).Wild(), slot) {
		return data.Invalid("%s: the target %s %w", d.Place(i), data.NumberLabel(y), errWild)
	}
	g.Error = max(fading*g.Error, miss)
	return nil
}
