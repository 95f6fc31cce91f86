package gram

import (
	"hash/maphash"
	"math"
	"math/bits"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/internal/simd"
)

// Originals returns, for each row, the first row that equals it, so that their
// rows of the matrix are the same. It is nil when few rows repeat, or when the
// kernel may tell equal rows apart.
func (m *Matrix) Originals() []int32 {
	if m.originals == nil {
		return nil
	}
	return m.originals()
}

// repeatShare is the share of repeated rows below which merging them saves less than it costs.
const repeatShare = 0.12

func findOriginals(x *data.Matrix) []int32 {
	if x.Len() == 0 || (x.Stored()/x.Len() >= max(x.Len()/2, wholeRows)) {
		return nil // rows so wide get their whole matrix in any case
	}
	// If that share repeats, a sample of 8·√n rows holds about seven equal pairs.
	if sample := sampleRows(x, int(8*math.Sqrt(float64(x.Len())))); sample.Len() < x.Len() {
		if _, repeats := originalsOf(sample); repeats == 0 {
			return nil
		}
	}
	originals, repeats := originalsOf(x)
	if float64(repeats) < repeatShare*float64(x.Len()) {
		return nil
	}
	return originals
}

func originalsOf(x *data.Matrix) (originals []int32, repeats int) {
	n, seed := x.Len(), maphash.MakeSeed()
	hashes := make([]uint64, n)
	par.Ranges(n, par.Grain(x.Stored()/max(1, n)), func(from, to int) {
		for i := from; i < to; i++ {
			row := x.Row(i)
			hashes[i] = maphash.Bytes(seed, simd.As[uint8](row.Values)) + 3*maphash.Bytes(seed, simd.As[uint8](row.Index))
		}
	})
	// An open table of one more than each row's number, since a map would take four times as long.
	table := make([]int32, 2<<bits.Len(uint(n)))
	mask, originals := uint64(len(table)-1), make([]int32, n)
	for i, hash := range hashes {
		at := hash & mask
		for ; table[at] != 0; at = (at + 1) & mask {
			if j := int(table[at] - 1); hashes[j] == hash && slices.Equal(x.Row(i).Values, x.Row(j).Values) && slices.Equal(x.Row(i).Index, x.Row(j).Index) {
				repeats++
				break
			}
		}
		if table[at] == 0 {
			table[at] = int32(i + 1)
		}
		originals[i] = table[at] - 1
	}
	return originals, repeats
}
