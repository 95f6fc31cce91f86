package dropin

// A cRandom gives the numbers of glibc's rand() when nothing seeds it. LIBSVM
// draws its folds from those, so the same draws give its figures on Linux.
// They come from the recurrence r[i] = r[i−31] + r[i−3], modulo 2³².
type cRandom struct {
	last   [31]uint32
	oldest int
}

func newCRandom() *cRandom {
	r := &cRandom{oldest: 3}
	seed := uint64(1)
	for i := range r.last {
		r.last[i], seed = uint32(seed), seed*16807%(1<<31-1)
	}
	for range 10 * len(r.last) {
		r.next()
	}
	return r
}

func (r *cRandom) next() int {
	i := r.oldest
	r.last[i] += r.last[(i+len(r.last)-3)%len(r.last)]
	r.oldest = (i + 1) % len(r.last)
	return int(r.last[i] >> 1)
}

// deal shuffles each group of rows in place and cuts it into equal parts, one for each fold.
func (r *cRandom) deal(folds int, groups ...[]int) [][]int {
	dealt := make([][]int, folds)
	for _, rows := range groups {
		n := len(rows)
		for i := range rows {
			j := i + r.next()%(n-i)
			rows[i], rows[j] = rows[j], rows[i]
		}
		for f := range dealt {
			dealt[f] = append(dealt[f], rows[f*n/folds:(f+1)*n/folds]...)
		}
	}
	return dealt
}
