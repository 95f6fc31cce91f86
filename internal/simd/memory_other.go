//go:build !linux

package simd

func adviseHuge([]byte) {}

func populate([]byte) {}

func release([]byte) {}
