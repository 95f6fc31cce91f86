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
	kBase   = knob("BASE", 3)
	kFree   = knob("FREE", 1.3)
	kKeep   = knob("KEEP", 0.6)
	kSteps  = knob("STEPS", 8)
	kScale  = knob("SCALE", 1)
	kStrong = knob("STRONG", 0.5)
	kThin = knob("THIN", 64)
	kLow = knob("LOW", 0.45)
	kRho = knob("RHO", 0.1)
	kVisits = knob("VISITS", 30)
	kHand = knob("HAND", 1000)
	kOmega = knob("OMEGA", 1)
	kTheta = knob("THETA", 0)
	kTrace  = knob("TRACE", 0)
)
