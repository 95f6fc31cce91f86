package rawjson

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"
)

func ExampleMembers() {
	text, _ := Check(`{"a": 1.50, "b\u00e9": [NaN, "]"]}`)
	for key, value := range Members(text) {
		fmt.Println(key, value)
	}
	// Output:
	// a 1.50
	// bé ["NaN", "]"]
}

func TestEndlessNestingIsRefused(t *testing.T) {
	if _, err := Check(strings.Repeat("[", 30<<20)); err == nil {
		t.Error("got no error")
	}
}

func FuzzMembersAgreeWithEncodingJSON(f *testing.F) {
	for _, seed := range []string{`{}`, ` [ ] `, `[1, -2e3 ,"a\"\\", {"b": [null, "}"]}, true]`, "{\"a\" :\n{}, \"\\n\": \"<\"}", `7`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if quoted, _ := json.Marshal(text); string(AppendString(nil, text)) != string(quoted) {
			t.Errorf("it is written as %s", AppendString(nil, text))
		}
		text, err := Check(strings.TrimSpace(text))
		if err != nil || !IsNested(text) || !utf8.ValidString(text) {
			return
		}
		members, decoder := 0, json.NewDecoder(strings.NewReader(text))
		_, _ = decoder.Token() // the bracket
		for key, value := range Members(text) {
			if members++; text[0] == '{' {
				if want, _ := decoder.Token(); key != want && !strings.ContainsRune(key, utf8.RuneError) {
					t.Errorf("key %d is %q, want %q", members, key, want)
				}
			}
			var want json.RawMessage
			if err := decoder.Decode(&want); err != nil || value != string(want) {
				t.Fatalf("value %d is %s, want %s, %v", members, value, want, err)
			}
		}
		if decoder.More() {
			t.Errorf("there are more than %d members", members)
		}
	})
}
