//go:build cuda && linux && (amd64 || arm64)

package cli

import "github.com/kernfit/kernfit/cuda"

// Package cuda would make every Linux binary dynamically linked, so it takes a build tag.
func init() { useGPU = cuda.Use }
