package job

import (
	"fmt"
	"math"
)

// Size puts bytes into words. It rounds up, so that the budget which a message asks for is enough.
func Size(bytes int64) string {
	if bytes < 1e9 {
		return fmt.Sprintf("%.0f MB", math.Ceil(float64(bytes)/1e6))
	}
	return fmt.Sprintf("%.1f GB", math.Ceil(float64(bytes)/1e8)/10)
}
