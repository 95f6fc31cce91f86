package cli

import "testing"

func TestAModelIsKnownWhateverItsChecksumSpells(t *testing.T) {
	const head = "PK\x03\x04\x14\x00\x00\x00\x00\x00\x00\x00\x21\x00\xd2\x5f\x57\xcb\xb1\x04\x00\x00\xb1\x04\x00\x00\x0d\x00\x00\x00manifest.json{"
	if !modelOutput.mayReplace("model", head) {
		t.Error("a model whose header holds a two-byte character may not be replaced")
	}
}
