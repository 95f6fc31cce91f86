package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
)

const digitRows, digitColumns = 8, 6

// digits has ten classes: seven-segment figures, slanted, shifted and smudged, with ink from 0 to 9.
var digits = example{
	name: "digits", train: 600, test: 200,
	header: append(pixelNames(), "digit"),
	row: func(random *rand.Rand, i int) []string {
		slant, right, down := 0.1*random.NormFloat64(), 0.35*random.NormFloat64(), 0.35*random.NormFloat64()
		var row []string
		for pixel := range digitRows * digitColumns {
			y := float64(pixel/digitColumns) - down
			x := float64(pixel%digitColumns) - right + slant*(y-3.5)
			row = append(row, strconv.Itoa(int(min(9, max(0, 10*ink(i%10, x, y)+1.5*random.NormFloat64())))))
		}
		return append(row, strconv.Itoa(i%10))
	},
}

func pixelNames() (names []string) {
	for pixel := range digitRows * digitColumns {
		names = append(names, fmt.Sprint("p", pixel))
	}
	return names
}

var (
	segments = map[rune]struct{ left, top, right, bottom float64 }{
		'a': {1, 1, 4, 1}, 'b': {4, 1, 4, 3.5}, 'c': {4, 3.5, 4, 6}, 'd': {1, 6, 4, 6},
		'e': {1, 3.5, 1, 6}, 'f': {1, 1, 1, 3.5}, 'g': {1, 3.5, 4, 3.5},
	}
	figures = []string{"abcdef", "bc", "abdeg", "abcdg", "bcfg", "acdfg", "acdefg", "abc", "abcdefg", "abcdfg"}
)

// ink is 1 on the strokes of a digit, and fades within a pixel of them.
func ink(digit int, x, y float64) (darkest float64) {
	for _, name := range figures[digit] {
		s := segments[name]
		distance := math.Hypot(max(0, s.left-x, x-s.right), max(0, s.top-y, y-s.bottom))
		darkest = max(darkest, math.Exp(-2*distance*distance))
	}
	return darkest
}
