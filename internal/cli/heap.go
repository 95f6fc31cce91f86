package cli

import (
	"os"
	"runtime"
	"runtime/debug"
)

// firstGCPercent raises the heap at which the runtime first collects from 4 MB to 64 MB.
// That saved a tenth of the time of whole fits and evaluations on the spam, sms and usps data.
const firstGCPercent = 1600

// postponeGC lets a short command end before any collection, and leaves a long one to the usual pace after its first.
func postponeGC() {
	if os.Getenv("GOGC") != "" {
		return
	}
	usual := debug.SetGCPercent(firstGCPercent)
	runtime.AddCleanup(new(*byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
}
