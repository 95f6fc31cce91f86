//go:build !linux

package cli

import "math"

func shellLimit() uint64 { return math.MaxUint64 }
