package online

import (
	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/gram"
	"github.com/kernfit/kernfit/kernel"
)

// A ring holds the latest rows that a learner has kept, both as they came and packed for its kernel.
type ring struct {
	gram.Slots
	budget int
	rows   []*data.Set // one in each
	next   int         // the slot that the next row takes
	spare  *data.Set   // the latest row to make room, whose memory the next one takes
}

// newRing returns a ring of the given rows, laid out for those of sample.
func newRing(k kernel.Kernel, sample, rows *data.Set, budget, next int) (*ring, error) {
	if rows.Len() > budget || next < 0 || next >= budget || rows.Len() < budget && next != rows.Len() {
		return nil, errDamaged
	}
	slots, err := gram.NewSlots(k, sample)
	if err != nil {
		return nil, err
	}
	r := &ring{Slots: slots, budget: budget}
	for i := range rows.Len() {
		if err := r.Load(rows, i); err != nil {
			return nil, err
		}
		r.keep(rows, i)
	}
	r.next = next
	return r, nil
}

var errDamaged = data.Invalid("the learner's state is damaged: its parts do not fit together")

// keep stores row i of d, which is the loaded one. It returns its slot, and the oldest row if that had to make room, which lasts until the next call.
func (r *ring) keep(d *data.Set, i int) (slot int, evicted *data.Set) {
	if slot = r.next; slot == len(r.rows) {
		r.rows = append(r.rows, nil)
	}
	r.spare, r.rows[slot], r.next = r.rows[slot], d.CopyRow(i, r.spare), (slot+1)%r.budget
	r.Store(slot)
	return slot, r.spare
}

// set returns the rows by slot. With none, it has the columns of sample.
func (r *ring) set(sample *data.Set) *data.Set {
	if len(r.rows) == 0 {
		return sample.WithTarget(nil).Slice(0, 0)
	}
	return data.Concat(r.rows...)
}

// sampleOf returns a few rows of d, evenly spread, in memory of their own.
func sampleOf(d *data.Set) *data.Set { return data.Concat(evenRows(d, 32)) }

// evenRows returns at most so many rows of d, evenly spread.
func evenRows(d *data.Set, most int) *data.Set { return d.Subset(data.Spaced(d.Len(), most)) }
