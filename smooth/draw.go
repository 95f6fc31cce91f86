package smooth

import (
	"cmp"
	"context"
	"encoding/binary"
	"math/rand/v2"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/model"
)

// newRandom returns one of the independent streams of a seed.
func newRandom(seed, stream uint64) *rand.Rand {
	var key [32]byte
	binary.LittleEndian.PutUint64(key[:], seed)
	binary.LittleEndian.PutUint64(key[8:], stream)
	return rand.New(rand.NewChaCha8(key))
}

// drawCount returns the number of draws that s asks for, each of so many numbers.
func drawCount(ctx context.Context, s model.Sampling, numbers int) (int, error) {
	if s.Prior || s.Noise || s.Count < 0 {
		return 0, data.Invalid("a density takes a positive number of draws, and has neither a prior nor separate noise")
	}
	return cmp.Or(s.Count, 1), checkMemory(ctx, s.Count, numbers)
}

// drawRows samples a density that is a mixture of parts. It picks parts by their weight, and has fill make a row x of each.
func drawRows(ctx context.Context, at *data.Set, s model.Sampling, columns data.Schema, parts int, weight func(part int) float64, fill func(random *rand.Rand, part int, x []float64)) (*data.Set, error) {
	if at != nil {
		return nil, data.Invalid("a density draws whole rows, so it takes no data to draw at")
	}
	count, err := drawCount(ctx, s, columns.Width)
	if err != nil {
		return nil, err
	}
	ends, total := make([]float64, parts), 0.0
	for k := range ends {
		total += weight(k)
		ends[k] = total
	}
	random, values := newRandom(s.Seed, 0), make([]float64, count*columns.Width)
	for x := range slices.Chunk(values, columns.Width) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		part, _ := slices.BinarySearch(ends, random.Float64()*total)
		fill(random, part, x)
	}
	return &data.Set{X: dense(values, columns.Width), Columns: columns.Columns, Numbering: columns.Numbering}, nil
}
