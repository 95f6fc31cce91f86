package prep

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// shortestChars is the length of the shortest character n-gram. Single marks are words already.
const shortestChars = 2

// unspaced reports whether r is of a script that puts no spaces between words.
func unspaced(r rune) bool {
	return r >= 0x0e00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
}

func inWord(r rune) bool {
	if r < utf8.RuneSelf {
		return 'a' <= r && r <= 'z' || '0' <= r && r <= '9'
	}
	return (unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r)) && !unspaced(r)
}

// wordGrams visits each run of 1 to longest words, joined by spaces. A word is
// a run of letters and digits, or any other single character, such as $ or !.
func wordGrams(text string, longest int, visit func(gram string)) {
	var spaced strings.Builder
	spaced.Grow(len(text) + len(text)/4)
	starts, within := make([]int, 0, 64), false
	for _, r := range strings.ToLower(text) {
		continues := within
		if within = inWord(r); unicode.IsSpace(r) {
			continue
		}
		if !continues || !within {
			spaced.WriteByte(' ')
			starts = append(starts, spaced.Len())
		}
		spaced.WriteRune(r)
	}
	words := spaced.String()
	starts = append(starts, len(words)+1)
	for k := range starts {
		for n := 1; n <= longest && k+n < len(starts); n++ {
			visit(words[starts[k] : starts[k+n]-1])
		}
	}
}

// charGrams visits each run of shortestChars to longest characters that lies
// between two spaces, which it may include. The text's ends count as spaces.
func charGrams(text string, longest int, visit func(gram string)) {
	if text = normalize(text); text == "" {
		return
	}
	text = " " + text + " "
	for start := range text {
		n := 0
		for offset, r := range text[start:] {
			if n++; n >= min(shortestChars, longest) {
				visit(text[start : start+offset+utf8.RuneLen(r)])
			}
			if n == longest || r == ' ' && n > 1 {
				break
			}
		}
	}
}
