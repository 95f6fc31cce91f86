package words

import (
	"math"
	"strings"
	"time"
)

// SecondsPerDay relates Unix time to the days in which dates are held.
const SecondsPerDay = 24 * 60 * 60

// Time returns the time that is so many days after the start of 1970.
func Time(days float64) time.Time { return time.Unix(int64(math.Round(days*SecondsPerDay)), 0).UTC() }

// Date writes a [Time] to the second, or at midnight as the day alone.
func Date(days float64) string {
	return strings.TrimSuffix(Time(days).Format(time.DateTime), " 00:00:00")
}
