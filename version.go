package kernfit

import (
	"runtime/debug"
	"slices"
)

// Version returns that of this module in the running program, or "(devel)" for a build that records none.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append(slices.Clip(info.Deps), &info.Main) {
			if module.Path == "github.com/kernfit/kernfit" && module.Version != "" {
				return module.Version
			}
		}
	}
	return "(devel)"
}
