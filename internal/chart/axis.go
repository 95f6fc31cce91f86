package chart

import (
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"

	"github.com/kernfit/kernfit/internal/words"
)

// An Axis is a labelled range of numbers, or a list of names.
type Axis struct {
	Label    string
	Min, Max float64
	Unit     Unit
	// Names stand at 0, 1, 2, …, from the left or from the top.
	Names []string
}

// A Unit says how the numbers of an axis are written.
type Unit int

// The units.
const (
	Plain   Unit = iota
	Whole        // numbers, with no ticks between them
	Percent      // shares, where 1 is 100%
	Days         // since 1970, as dates
	Decades      // exponents of 10
)

// Named returns an axis of names.
func Named(label string, names []string) Axis {
	return Axis{Label: label, Min: -0.5, Max: float64(len(names)) - 0.5, Names: names}
}

// Shares returns an axis from 0% to 100%.
func Shares(label string) Axis { return Axis{Label: label, Min: -0.01, Max: 1.01, Unit: Percent} }

// Span returns an axis that holds all the finite values, with a little room at the ends.
func Span(label string, values ...[]float64) Axis {
	all := finite(values...)
	return between(label, slices.Min(all), slices.Max(all))
}

// Bulk is [Span] without the few far values that would squeeze the rest into a corner.
func Bulk(label string, values []float64) Axis {
	all := finite(values)
	slices.Sort(all)
	low, high := all[len(all)/100], all[len(all)-1-len(all)/100]
	if reach := high - low; reach > 0 {
		all = slices.DeleteFunc(all, func(x float64) bool { return x < low-reach || x > high+reach })
	}
	return between(label, all[0], all[len(all)-1])
}

// finite returns at least one value.
func finite(values ...[]float64) []float64 {
	all := slices.DeleteFunc(slices.Concat(values...), func(x float64) bool { return !words.Finite(x) })
	if len(all) == 0 {
		return []float64{0}
	}
	return all
}

func between(label string, low, high float64) Axis {
	const largest, finest = 1e300, 1e-12 // differences and ticks stay within a float64
	low, high = min(largest, max(-largest, low)), min(largest, max(-largest, high))
	room := 0.04 * (high - low)
	if size := math.Abs(high); room <= max(finest*size, 1/largest) {
		room = max(size/10, 1)
	}
	return Axis{Label: label, Min: low - room, Max: high + room}
}

// Holds reports whether x is in the axis's range.
func (a Axis) Holds(x float64) bool { return a.Min <= x && x <= a.Max }

// Steps returns n evenly spaced values from one end to the other.
func (a Axis) Steps(n int) []float64 { return floats.Span(make([]float64, n), a.Min, a.Max) }

// apply sets up the library's axis, which will be about length long.
func (a Axis) apply(to *plot.Axis, length vg.Length, horizontal bool) {
	to.Min, to.Max, to.Padding = a.Min, a.Max, 0
	to.Color, to.Tick.Color, to.Tick.Length = Grey, Grey, 3
	to.Label.TextStyle.Font, to.Label.TextStyle.Color = lettering(textSize+0.5, Ink).Font, Ink
	to.Label.Text, to.Label.Padding = fit(to.Label.TextStyle, a.Label, length+20), 4
	to.Tick.Label.Font, to.Tick.Label.Color = lettering(textSize-0.5, Ink).Font, Ink
	if a.Names == nil {
		to.Tick.Marker = a.ticks(to.Tick.Label, length, horizontal)
		return
	}
	if !horizontal {
		to.Scale = plot.InvertedScale{Normalizer: plot.LinearScale{}}
	}
	to.Tick.Marker = a.nameTicks(&to.Tick.Label, length, horizontal)
}

// nameTicks slants names that would not fit side by side, and leaves some out if that is not enough.
func (a Axis) nameTicks(style *text.Style, length vg.Length, horizontal bool) (ticks plot.ConstantTicks) {
	each, room := length/vg.Length(len(a.Names)), vg.Length(110)
	if horizontal {
		room = max(each-16, 56)
	}
	for k := 0; k < len(a.Names); k += int(math.Ceil(float64(7 / each))) {
		style.Font.Size = max(7, min(style.Font.Size, each))
		name := fit(*style, a.Names[k], room)
		if horizontal && style.Width(name) > 0.9*each {
			style.Rotation, style.XAlign, style.YAlign = math.Pi/4, text.XRight, text.YTop
			style.Font.Size = max(7, min(style.Font.Size, 0.6*each))
		}
		ticks = append(ticks, plot.Tick{Value: float64(k), Label: name})
	}
	return ticks
}

// ticks returns as many round values as have room. The library's own are three, with too few digits for a narrow range.
func (a Axis) ticks(style text.Style, length vg.Length, horizontal bool) (ticks plot.ConstantTicks) {
	for most := 7.0; most >= 2; most-- {
		if ticks = a.dateTicks(most); ticks == nil {
			ticks = a.numberTicks(most)
		}
		crowded := func(t plot.Tick) bool { return (style.Width(t.Label)+10)*vg.Length(len(ticks)) > length }
		if !horizontal || !slices.ContainsFunc(ticks, crowded) {
			break
		}
	}
	return ticks
}

// roundStep returns the least of 1, 2 and 5 times a power of 10 that is at least x.
func roundStep(x float64) (step float64, exponent int) {
	for exponent = int(math.Floor(math.Log10(x))); ; exponent++ {
		for _, digit := range []float64{1, 2, 5} {
			if step = digit * math.Pow10(exponent); step >= x {
				return step, exponent
			}
		}
	}
}

func (a Axis) numberTicks(most float64) (ticks plot.ConstantTicks) {
	step, exponent := roundStep((a.Max - a.Min) / most)
	if (a.Unit == Whole || a.Unit == Decades) && step < 1 && a.Max-a.Min >= 1 {
		step, exponent = 1, 0
	}
	for k := math.Ceil(a.Min / step); k*step <= a.Max; k++ {
		x := k * step
		ticks = append(ticks, plot.Tick{Value: x, Label: a.number(x, exponent)})
	}
	return ticks
}

// number writes x down to the digit of 10^exponent.
func (a Axis) number(x float64, exponent int) string {
	size := max(-a.Min, a.Max)
	switch {
	case a.Unit == Percent && x == 0:
		return "0%"
	case a.Unit == Percent:
		return strconv.FormatFloat(100*x, 'f', max(0, -exponent-2), 64) + "%"
	case a.Unit == Decades:
		return strconv.FormatFloat(math.Pow10(int(x)), 'g', 6, 64)
	case x == 0:
		return "0"
	case exponent > 6 || size < 1e-4:
		return strconv.FormatFloat(x, 'g', int(math.Floor(math.Log10(size)))-exponent+1, 64)
	case exponent >= 0 && size >= 1e4:
		return humanize.Commaf(x)
	}
	return strconv.FormatFloat(x, 'f', max(0, -exponent), 64)
}

// dateTicks returns nil for an axis that is not one of dates.
func (a Axis) dateTicks(most float64) (ticks plot.ConstantTicks) {
	const daysPerMonth, farthest = 30.44, 3e6
	days := (a.Max - a.Min) / most
	if a.Unit != Days || max(-a.Min, a.Max) > farthest {
		return nil
	}
	add := func(t time.Time, layout string) {
		if x := float64(t.Unix()) / words.SecondsPerDay; a.Holds(x) {
			ticks = append(ticks, plot.Tick{Value: x, Label: t.Format(layout)})
		}
	}
	first, last := words.Time(a.Min), words.Time(a.Max)
	for _, minutes := range []int{1, 5, 15, 60, 180, 360, 720, 1440, 2 * 1440, 7 * 1440, 14 * 1440} {
		if step, layout := time.Duration(minutes)*time.Minute, time.DateOnly; step.Hours() >= 24*days {
			if step.Hours() < 24 {
				layout = "2 Jan 15:04"
			}
			for t := first.Truncate(step); !t.After(last); t = t.Add(step) {
				add(t, layout)
			}
			return ticks
		}
	}
	years, _ := roundStep(max(1, days/daysPerMonth/12))
	step, layout := 12*int(years), "2006"
	for _, months := range []int{6, 3, 2, 1} {
		if float64(months)*daysPerMonth >= days {
			step, layout = months, "Jan 2006"
		}
	}
	for month := 12 * first.Year() / step * step; month/12 <= last.Year(); month += step {
		add(time.Date(month/12, time.Month(month%12+1), 1, 0, 0, 0, 0, time.UTC), layout)
	}
	return ticks
}
