package online

import (
	"math"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/simd"
)

// A basis gives meaning to a machine's coefficients, of which it has a list for each output.
type basis interface {
	// evaluate sets out to the outputs at row i of d, and returns k(x, x) of that row.
	evaluate(out []float64, coefficients [][]float64, d *data.Set, i int) (self float64, err error)
	// admit finds a place for k(x, ·), for the row that was last evaluated.
	admit(d *data.Set, i int) place
	// add adds steps[c]·k(x, ·) to each output c. It returns the sum of the norms of what the outputs lost to the budget.
	add(coefficients [][]float64, steps []float64, at place) (lost float64)
}

// A place is the slot of a new term. The term that is left without
// one is share·k(heir, ·) plus a rest, of the given norm, which is lost.
type place struct {
	slot, heir  int
	share, rest float64
}

const noSlot = -1

// terms is the basis k(xᵢ, ·) of the rows in a ring.
type terms struct {
	*ring
	merge   bool
	inverse []float64 // 1/k(xᵢ, xᵢ), or 0 where that is not positive
	// values and self are the kernel of the loaded row with the terms, and with itself.
	values []float64
	self   float64
	// slots, in a fit to shuffled rows, has those of the rows that are terms. No term
	// is then outdated by a later one, so all stay, and a new one is merged if there is no room.
	slots map[int]int
}

func newTerms(r *ring, merge bool) (*terms, error) {
	t := &terms{ring: r, merge: merge}
	for _, row := range r.rows {
		if err := t.Load(row, 0); err != nil {
			return nil, err
		}
		t.inverse = append(t.inverse, inverseOf(t.Self()))
	}
	return t, nil
}

func inverseOf(self float64) float64 {
	if self > 1/largest {
		return 1 / self
	}
	return 0
}

func (t *terms) evaluate(out []float64, coefficients [][]float64, d *data.Set, i int) (float64, error) {
	if err := t.Load(d, i); err != nil {
		return 0, err
	}
	t.values, t.self = t.Values(), t.Self()
	for c := range out {
		out[c] = simd.Dot(coefficients[c], t.values)
	}
	return t.self, nil
}

func (t *terms) admit(d *data.Set, i int) place {
	if slot, known := t.slots[i]; known {
		return place{slot: noSlot, heir: slot, share: 1}
	}
	if t.slots != nil {
		if t.Len() == t.budget {
			return t.project(noSlot)
		}
		t.slots[i] = t.next
	}
	slot, oldest := t.keep(d, i)
	if oldest == nil {
		t.inverse = append(t.inverse, inverseOf(t.self))
		return place{slot: slot}
	}
	t.inverse[slot] = inverseOf(t.self)
	_ = t.Load(oldest, 0) // it loaded when it was kept
	if t.values, t.self = nil, t.Self(); t.merge {
		t.values = t.Values()
	}
	return t.project(slot)
}

// project picks the heir of the loaded row: the term that leaves the least rest.
func (t *terms) project(slot int) place {
	heir, explained, inverse := 0, 0.0, t.inverse[:len(t.values)]
	for term, k := range t.values {
		if e := k * k * inverse[term]; e > explained {
			heir, explained = term, e
		}
	}
	at := place{slot: slot, heir: heir, rest: math.Sqrt(max(0, t.self-explained))}
	if explained > 0 {
		at.share = t.values[heir] * inverse[heir]
	}
	return at
}

func (t *terms) add(coefficients [][]float64, steps []float64, at place) (lost float64) {
	for c, α := range steps {
		list := coefficients[c]
		if at.slot == len(list) {
			coefficients[c] = append(list, α)
			continue
		}
		if at.slot != noSlot {
			α, list[at.slot] = list[at.slot], α
		}
		list[at.heir] += at.share * α
		lost += at.rest * math.Abs(α)
	}
	return lost
}
