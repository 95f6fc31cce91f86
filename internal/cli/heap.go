package cli

import (
	"os"
	"runtime"
	"runtime/debug"
)

// firstGCPercent raises the heap at which the runtime first collects from 4 MB to 64 MB.
// That saved a tenth of the time of whole fits and evaluations on the spam, sms and usps data.
const firstGCPercent = 1600

// laterGCPercent keeps garbage small. The heap is mostly numbers, so a collection costs less than touching fresh pages.
const laterGCPercent = 25

// servingGCPercent is the runtime's default.
const servingGCPercent = 100

// postponeGC lets a short command end before any collection.
func postponeGC() {
	if os.Getenv("GOGC") != "" {
		return
	}
	debug.SetGCPercent(firstGCPercent)
	afterFirstGC = runtime.AddCleanup(new(*byte), func(percent int) { debug.SetGCPercent(percent) }, laterGCPercent)
}

// afterFirstGC lowers the percentage.
var afterFirstGC runtime.Cleanup

// collectAsUsual suits a server, whose garbage is many small things, and whose heap is small.
func collectAsUsual() {
	if os.Getenv("GOGC") == "" {
		afterFirstGC.Stop()
		debug.SetGCPercent(servingGCPercent)
	}
}
