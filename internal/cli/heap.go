package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// leastHeap is the size below which nothing is collected, in place of the runtime's 4 MB. That saved a tenth of the
// time of whole fits on the spam, sms and usps data, and two thirds of that of a search on a few hundred rows.
const leastHeap = 64 << 20

// These are percentages of the live heap by which it may grow.
const (
	firstGCPercent = 100 * leastHeap / (4 << 20)
	// laterGCPercent keeps garbage small. The heap is mostly numbers, so a collection costs less than touching fresh pages.
	laterGCPercent = 25
	// servingGCPercent is the runtime's default.
	servingGCPercent = 100
)

// pacing guards the percentage, which a server takes over.
var pacing struct {
	sync.Mutex
	serving bool
}

// postponeGC lets a short command end before any collection.
func postponeGC() {
	if os.Getenv("GOGC") == "" {
		pace(firstGCPercent)
	}
}

// pace sets the percentage until the next collection, which shows how large the live heap is.
func pace(percent int) {
	pacing.Lock()
	defer pacing.Unlock()
	if pacing.serving {
		return
	}
	debug.SetGCPercent(percent)
	runtime.AddCleanup(new(*byte), func(live []metrics.Sample) {
		metrics.Read(live)
		toLeast := 100*leastHeap/max(1, int64(live[0].Value.Uint64())) - 100
		pace(int(min(max(toLeast, laterGCPercent), firstGCPercent)))
	}, []metrics.Sample{{Name: "/gc/heap/live:bytes"}})
}

// collectAsUsual suits a server or a stream, whose garbage is many small things, and whose heap is small.
func collectAsUsual() {
	pacing.Lock()
	defer pacing.Unlock()
	if pacing.serving = true; os.Getenv("GOGC") == "" {
		debug.SetGCPercent(servingGCPercent)
	}
}
