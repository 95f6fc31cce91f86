// Package rawjson checks JSON and takes it apart as text, which leaves numbers as they are written.
package rawjson

import (
	"encoding/json"
	"iter"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
)

// deepest is how far encoding/json lets values nest. gjson is quicker, but recurses without a limit.
const deepest = 10_000

// Valid reports whether text is one JSON value.
func Valid(text string) bool {
	if len(text) > deepest && strings.Count(text, "[")+strings.Count(text, "{") > deepest {
		return json.Valid([]byte(text))
	}
	return gjson.Valid(text)
}

// Check returns text if it is one JSON value, with quotes around the NaN and Infinity that Python writes bare.
func Check(text string) (string, error) {
	if Valid(text) {
		return text, nil
	}
	if strings.Contains(text, "NaN") || strings.Contains(text, "Infinity") {
		text = stringOrNotFinite().ReplaceAllStringFunc(text, func(token string) string {
			if token[0] == '"' {
				return token
			}
			return strconv.Quote(token)
		})
	}
	return text, json.Unmarshal([]byte(text), new(json.RawMessage))
}

var stringOrNotFinite = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"([^"\\]|\\.)*"|NaN|-?Infinity`) })

// IsNested reports whether a value is an object or an array.
func IsNested(value string) bool { return value != "" && (value[0] == '{' || value[0] == '[') }

// String returns the content of a valid string, and "" for any other value.
func String(value string) string {
	if len(value) >= 2 && value[0] == '"' && strings.IndexByte(value, '\\') < 0 {
		return value[1 : len(value)-1]
	}
	return gjson.Parse(value).Str
}

// AppendString appends s as encoding/json writes it.
func AppendString(text []byte, s string) []byte {
	for i := range len(s) {
		if c := s[i]; c < ' ' || c > '~' || c == '"' || c == '\\' || c == '<' || c == '>' || c == '&' {
			quoted, _ := json.Marshal(s) // a string cannot fail
			return append(text, quoted...)
		}
	}
	return append(append(append(text, '"'), s...), '"')
}

// Members yields the keys and values of a valid object, or the elements of a valid array under the key "".
// It converts no number, which makes it three times as quick as gjson on a row of them.
func Members(text string) iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		if !IsNested(text) {
			return
		}
		var key, value string
		for rest := text[1:]; ; {
			if value, rest = cutValue(rest); value == "" {
				return
			}
			if text[0] == '{' {
				key = String(value)
				value, rest = cutValue(rest)
			}
			if !yield(key, value) {
				return
			}
		}
	}
}

// cutValue returns the next value inside valid JSON, or "" at a closing bracket.
func cutValue(text string) (value, rest string) {
	for text[0] <= ' ' || text[0] == ',' || text[0] == ':' {
		text = text[1:]
	}
	end := 0
	switch text[0] {
	case '"':
		end = stringLength(text)
	case '{', '[':
		end = nestedLength(text)
	default:
		for c := text[0]; c > ' ' && c != ',' && c != ']' && c != '}'; c = text[end] {
			end++
		}
	}
	return text[:end], text[end:]
}

func stringLength(text string) int {
	i := 1
	for ; text[i] != '"'; i++ {
		if text[i] == '\\' {
			i++
		}
	}
	return i + 1
}

func nestedLength(text string) int {
	for i, depth := 0, 0; ; i++ {
		switch text[i] {
		case '"':
			i += stringLength(text[i:]) - 1
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
}
