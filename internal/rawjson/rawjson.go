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

// String returns the content of a string, and "" for any other value.
func String(value string) string { return gjson.Parse(value).Str }

// Members yields the keys and values of a valid object, or the elements of a valid array under the key "".
func Members(text string) iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		if IsNested(text) {
			gjson.Parse(text).ForEach(func(key, value gjson.Result) bool { return yield(key.Str, value.Raw) })
		}
	}
}
