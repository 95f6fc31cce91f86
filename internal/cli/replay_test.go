package cli

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/task"
)

func TestAReplayTouchesNoPathThatItsCommandNames(t *testing.T) {
	const rows = "x,y\n1,2\n2,4\n3,5\n"
	own := filepath.Join(t.TempDir(), "own.csv")
	if err := os.WriteFile(own, []byte(rows), 0o600); err != nil {
		t.Fatal(err)
	}
	ctx := task.Site{Store: task.Folder(t.TempDir())}.Attach(t.Context())
	key, err := task.PutBytes(ctx, func(w io.Writer) error {
		_, err := io.WriteString(w, rows)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	var saved strings.Builder
	replay := func(args ...string) error {
		inputs := []Input{{Path: "sent.csv", Files: []task.File{{Name: "sent.csv", Key: key}}}}
		return Replay(ctx, args, inputs, io.Discard, func(write func(io.Writer) error) error { return write(&saved) })
	}

	err = replay("fit", "sent.csv", "-m", "ridge(lambda=1)", "-o", own)
	if left, _ := os.ReadFile(own); err != nil || saved.Len() == 0 || string(left) != rows {
		t.Errorf("got %v and a model of %d bytes, and the worker's file holds %q", err, saved.Len(), left)
	}
	for _, args := range [][]string{{"fit", own}, {"cv", own}, {"predict", own, "sent.csv"}, {"fit", "sent.csv", "-m", "ridge(lambda=1)", "--test", own}, {"inspect", own}} {
		if err := replay(args...); !errors.Is(err, data.ErrInvalid) || !strings.Contains(err.Error(), "not an input of this job") && args[0] != "inspect" {
			t.Errorf("%v: got %v", args, err)
		}
	}
}
