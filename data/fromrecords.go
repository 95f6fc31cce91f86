package data

import "time"

// Days returns a time as a [Date] column holds it, in days since 1970-01-01 UTC.
func Days(t time.Time) float64 {
	const secondsPerDay = 24 * 60 * 60
	return (float64(t.Unix()) + float64(t.Nanosecond())/1e9) / secondsPerDay
}
