package lines

import (
	"context"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
)

// Room returns the most bytes that reading a file may take. The rest of the capacity is for the program and its garbage.
func Room(ctx context.Context) int64 { return job.Capacity(ctx) / 4 * 3 }

// Afford refuses a source that takes more than [Room] to read, before the system ends the process for it.
func Afford(ctx context.Context, source string, bytes float64) error {
	if room := Room(ctx); bytes > float64(room) {
		return data.Invalid("%s is too large to hold: reading it takes more than the %s of memory that there is room for; use a part of its rows, or more memory", source, job.Size(room))
	}
	return nil
}
