package qp

import (
	"os"
	"strconv"
)

func knob(name string, v float64) float64 {
	if s := os.Getenv("Q_" + name); s != "" {
		v, _ = strconv.ParseFloat(s, 64)
	}
	return v
}

var (
	kReduce = knob("REDUCE", 0.1)
	kShrink = knob("SHRINK", 0.5)
	kShare  = knob("SHARE", 6)
	kMax    = knob("MAX", 1024)
	kBase   = knob("BASE", 2)
	kFree   = knob("FREE", 1.3)
	kKeep   = knob("KEEP", 0.5)
	kSteps  = knob("STEPS", 8)
	kScale  = knob("SCALE", 1)
	kTrace  = knob("TRACE", 0)
)
