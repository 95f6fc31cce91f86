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
	kKeep   = knob("KEEP", 0.4)
	kSteps  = knob("STEPS", 8)
	kScale  = knob("SCALE", 0)
	kStrong = knob("STRONG", 0.5)
	kThin = knob("THIN", 64)
	kLow = knob("LOW", 0.45)
	kRho = knob("RHO", 0.1)
	kVisits = knob("VISITS", 30)
	kHand = knob("HAND", 1000)
	kOmega = knob("OMEGA", 1.2)
	kTheta = knob("THETA", 0)
	kLive = knob("LIVE", 0.35)
	kOver = knob("OVER", 1.5)
	kFloor = knob("FLOOR", 0.3)
	kWhole = knob("WHOLE", 900)
	kPart = knob("PART", 5)
	kTall = knob("TALL", 4)
	kDeep = knob("DEEP", 4)
	kSigma = knob("SIGMA", 0.2)
	kDec = knob("DEC", 0.03)
	kGrow = knob("GROW", 4)
	kTrace  = knob("TRACE", 0)
)
