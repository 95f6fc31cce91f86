package spec

import (
	"flag"
	"os"
	"regexp"
	"strings"
	"testing"
)

//go:generate go test -run TestTheManualListsEveryName -update

var update = flag.Bool("update", false, "write the tables of names in docs/spec.md")

func TestTheManualListsEveryName(t *testing.T) {
	const path = "../docs/spec.md"
	written, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	rows := map[Kind]string{}
	for _, name := range Names() {
		var params []string
		for _, p := range name.Parameters {
			params = append(params, p.Name)
		}
		rows[name.Kind] += "| `" + strings.TrimSuffix(name.Name+"("+list(params)+")", "()") + "` | " + name.Summary + " |\n"
	}
	manual := string(written)
	for kind, rows := range rows {
		table := regexp.MustCompile(`(?i)### ` + string(kind) + `s\n\n.*\n.*\n((?:\|.*\n)*)`).FindStringSubmatchIndex(manual)
		if table == nil {
			t.Fatalf("%s has no table of %ss", path, kind)
		}
		manual = manual[:table[2]] + rows + manual[table[3]:]
	}
	switch {
	case *update:
		if err := os.WriteFile(path, []byte(manual), 0o666); err != nil {
			t.Fatal(err)
		}
	case manual != string(written):
		t.Errorf("the tables of %s are out of date; run go generate ./spec", path)
	}
}
