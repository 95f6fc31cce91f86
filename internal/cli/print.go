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

// recount is print for the account of work whose result is in a file. With --quiet it prints no text.
func (a *app) recount(r *account.Account) error {
	if a.quiet {
		r.Blocks = nil
	}
	return a.print(r)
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
