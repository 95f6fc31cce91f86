package lines

import (
	"context"
	"io"
	"slices"

	"github.com/kernfit/kernfit/internal/par"
)

// Write writes n rows, which hold about so many values in all. It has blocks of
// them formatted side by side, a few megabytes at a time, by a function that appends rows to text.
func Write(w io.Writer, n, values int, format func(text []byte, from, to int) []byte) error {
	const valuesPerBlock, mostBlocks, bytesPerValue = 4 << 10, 32, 32
	perRow := 1 + values/max(n, 1)
	grain := max(1, valuesPerBlock/perRow)
	blocks := make([][]byte, min(mostBlocks, (n+grain-1)/grain))
	for first := 0; first < n; first += grain * len(blocks) {
		count := min(n-first, grain*len(blocks))
		par.Ranges(count, grain, func(from, to int) {
			block := &blocks[from/grain]
			*block = format(slices.Grow((*block)[:0], (to-from)*perRow*bytesPerValue), first+from, first+to)
		})
		for _, block := range blocks[:(count+grain-1)/grain] {
			if _, err := w.Write(block); err != nil {
				return err
			}
		}
	}
	return nil
}

// Until returns a writer that fails once ctx has ended.
func Until(ctx context.Context, w io.Writer) io.Writer { return until{ctx, w} }

type until struct {
	ctx context.Context
	w   io.Writer
}

func (u until) Write(p []byte) (int, error) {
	if err := u.ctx.Err(); err != nil {
		return 0, err
	}
	return u.w.Write(p)
}
