package cli

import (
	"bytes"
	"encoding/json"
	"io"

	"github.com/kernfit/kernfit/internal/account"
)

// print writes the account to standard output.
func (a *app) print(r *account.Account) error {
	a.console.close()
	if a.json {
		text, err := a.marshal(r)
		if err == nil {
			_, err = a.stdout.Write(text)
		}
		return err
	}
	_, err := io.WriteString(a.stdout, r.String())
	return err
}

// marshal returns the account's keys, and the notices so far, as a JSON object.
func (a *app) marshal(r *account.Account) ([]byte, error) {
	r.Set("notices", a.console.notices)
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(r.Keys)
	return text.Bytes(), err
}
