// Package decimal reads decimal numbers from the front of a text, correctly
// rounded. It is several times faster than [strconv.ParseFloat] on the numbers
// that data files hold, and leaves the others to it.
package decimal

import (
	"math"
	"math/bits"
	"strconv"
	"strings"
)

const (
	maxDigits = 19 // the most that always fit a uint64
	maxScale  = 27 // 5²⁷ is the last power of five below 2⁶³
)

// tens holds the powers of ten that a float64 holds exactly.
var tens = [...]float64{
	1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11,
	1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
}

var fives = func() (powers [maxScale + 1]uint64) {
	powers[0] = 1
	for k := range maxScale {
		powers[k+1] = 5 * powers[k]
	}
	return powers
}()

// Parse returns the finite number that is all of s.
func Parse(s string, point byte) (x float64, ok bool) {
	x, n := Prefix(s, point)
	return x, n == len(s) && n > 0
}

// Prefix returns the number that s starts with, such as -12.5e3 where point is
// '.', and its length in bytes. The length is 0 where there is no finite number.
func Prefix(s string, point byte) (x float64, n int) {
	if s != "" && (s[0] == '-' || s[0] == '+') {
		n = 1
	}
	start := n
	var mantissa uint64
	for ; n < len(s) && s[n]-'0' < 10; n++ {
		mantissa = 10*mantissa + uint64(s[n]-'0')
	}
	digits, exponent := n-start, 0
	if n < len(s) && s[n] == point {
		n++
		first := n
		for ; n+8 <= len(s); n += 8 {
			word := load(s[n:])
			if !allDigits(word) {
				break
			}
			mantissa = 1e8*mantissa + eightDigits(word)
		}
		for ; n < len(s) && s[n]-'0' < 10; n++ {
			mantissa = 10*mantissa + uint64(s[n]-'0')
		}
		digits, exponent = digits+n-first, first-n
	}
	if digits == 0 {
		return 0, 0
	}
	exact := digits <= maxDigits || digits-leadingZeros(s[start:n], point) <= maxDigits
	if n < len(s) && s[n]|0x20 == 'e' {
		power, length := exponentPrefix(s[n:])
		exponent, n = exponent+power, n+length
	}
	switch {
	case !exact:
		return parseSlowly(s[:n], point)
	case mantissa < 1<<53 && exponent >= 0 && exponent < len(tens):
		x = float64(int64(mantissa)) * tens[exponent] // both are exact, so there is one rounding
	case mantissa < 1<<53 && exponent < 0 && -exponent < len(tens):
		x = float64(int64(mantissa)) / tens[-exponent]
	case exponent <= 0 && -exponent <= maxScale:
		x = divide(mantissa, -exponent)
	default:
		return parseSlowly(s[:n], point)
	}
	if s[0] == '-' {
		x = -x
	}
	return x, n
}

// divide returns mantissa / 10^scale. It takes over 60 bits of the quotient by
// 5^scale, and sets the last where anything remains, so that the conversion to
// 53 bits rounds as it would the exact value.
func divide(mantissa uint64, scale int) float64 {
	up, down := bits.LeadingZeros64(mantissa), bits.LeadingZeros64(fives[scale])
	mantissa <<= up
	quotient, remainder := bits.Div64(mantissa>>2, mantissa<<62, fives[scale]<<down)
	quotient |= min(remainder, 1)
	power := down - up - 62 - scale
	return float64(int64(quotient)) * math.Float64frombits(uint64(1023+power)<<52)
}

// exponentPrefix reads the sign and digits after the e that starts s. The length counts the e.
func exponentPrefix(s string) (power, n int) {
	const saturated = 1 << 27 // beyond the length of any line, so no run of digits cancels it
	n = 1
	if n < len(s) && (s[n] == '-' || s[n] == '+') {
		n++
	}
	first := n
	for ; n < len(s) && s[n]-'0' < 10; n++ {
		power = min(10*power+int(s[n]-'0'), saturated)
	}
	switch {
	case n == first:
		return 0, 0
	case s[1] == '-':
		return -power, n
	}
	return power, n
}

func leadingZeros(s string, point byte) (zeros int) {
	for i := 0; i < len(s) && (s[i] == '0' || s[i] == point); i++ {
		if s[i] == '0' {
			zeros++
		}
	}
	return zeros
}

func parseSlowly(s string, point byte) (float64, int) {
	if point != '.' {
		s = strings.Replace(s, string(rune(point)), ".", 1)
	}
	x, err := strconv.ParseFloat(s, 64)
	if err != nil {
		return 0, 0
	}
	return x, len(s)
}

// load returns the first eight bytes of s, the first lowest. It compiles to one instruction.
func load(s string) uint64 {
	_ = s[7]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

const eachByte = 0x0101010101010101

// allDigits relies on a byte's top bit being set by going below '0' or, shifted, above '9'.
func allDigits(word uint64) bool {
	return ((word-'0'*eachByte)|(word+(0x7f-'9')*eachByte))&(0x80*eachByte) == 0
}

// eightDigits joins neighbouring digits into pairs, fours and then all eight.
func eightDigits(word uint64) uint64 {
	word -= '0' * eachByte
	word = (10*word + word>>8) & 0x00ff00ff00ff00ff
	word = (100*word + word>>16) & 0x0000ffff0000ffff
	return (10000*word + word>>32) & 0xffffffff
}
