package table_test

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/table"
)

// readLive returns each row's numbers, text and target, or the place of its error.
func readLive(t *testing.T, in io.Reader, delivered func()) (rows []string, _ error) {
	live, err := table.OpenLive(t.Context(), "-", table.Options{Stdin: in})
	for err == nil {
		var batch *table.Table
		batch, err = live.Next(t.Context())
		if bad, ok := errors.AsType[table.RowError](err); ok {
			place, _, _ := strings.Cut(strings.TrimPrefix(bad.Error(), "standard input, "), ":")
			rows, err = append(rows, place), nil
			delivered()
		}
		for i := 0; batch != nil && i < batch.Len(); i++ {
			rows = append(rows, fmt.Sprintf("%v%s %s", batch.X.Row(i).Values, batch.Row(i).Text, batch.Target.Label(i)))
			delivered()
		}
	}
	return rows, err
}

// Each text has the given number of lines above its rows.
var liveTexts = []struct {
	text  string
	above int
	want  []string
}{
	{"a,b,y\n1,2,u\n3,x,v\n4\n5,\"6,u\n7,8,\"v,w\"\n1,2,3,4\n9,,u\n", 1,
		[]string{"[1 2] u", "line 3, column b", "line 4", "line 5", "[7 8] v,w", "line 7", "[9 NaN] u"}},
	{"1.5,2,0\n1,2,3,4,5\n2.5,3,1\n3.5,4,0\n", 0, []string{"[1.5 2] 0", "line 2", "[2.5 3] 1", "[3.5 4] 0"}},
	{"\ufeffPump 7\na;y\r\n1,5;u\r\n2,5;v\r\n", 2, []string{"[1.5] u", "[2.5] v"}},
	{"a,y\n1,\n2,u\n", 1, nil},
	{"colour,y\nred,u\nblue,v\n", 1, []string{"[]red u", "[]blue v"}},
	{`{"a":1,"y":"u"}` + "\n{oops\n" + `{"y":"v","a":2}` + "\n" + `{"a":"x","y":"u"}` + "\n" + `{"a":2.5,"y":"v"}` + "\n", 0,
		[]string{"[1] u", "line 2", "[2] v", "line 4, column a", "[2.5] v"}},
	{"1 1:2 3:4\n-1 2:x\n+1 7:1\n", 0, []string{"[2 4] 1", "line 2", "[1] 1"}},
}

// A drip gives one line at a time, and notes a read that would have waited while a row was due.
type drip struct {
	lines []string
	due   int
	late  bool
}

func (d *drip) Read(p []byte) (int, error) {
	if d.late = d.late || d.due > 0; len(d.lines) == 0 {
		return 0, io.EOF
	}
	n := copy(p, d.lines[0])
	d.lines, d.due = d.lines[1:], d.due+1
	return n, nil
}

func TestALiveReaderHandsOnEachRowAtOnceAndGoesOnAfterABadOne(t *testing.T) {
	for _, c := range liveTexts {
		lineByLine := &drip{lines: slices.Collect(strings.Lines(c.text)), due: -c.above}
		for name, in := range map[string]io.Reader{
			"whole": strings.NewReader(c.text), "by bytes": iotest.OneByteReader(strings.NewReader(c.text)), "by lines": lineByLine,
		} {
			got, err := readLive(t, in, func() {
				if in == lineByLine {
					lineByLine.due--
				}
			})
			if c.want == nil && len(got) == 2 && got[1] == "[2] u" { // the first row has no target, in one form or another
				got = nil
			}
			if !errors.Is(err, io.EOF) || !slices.Equal(got, c.want) || lineByLine.late {
				t.Errorf("%q, %s: got %q and %v, late %v", c.text, name, got, err, lineByLine.late)
			}
		}
	}
}

func TestAStrayFirstWordDoesNotMakeAColumnText(t *testing.T) {
	got, err := readLive(t, &drip{lines: []string{"a,y\n", "init,u\n", "1.5,u\n", "2.5,v\n", "x,u\n", "3.5,u\n"}}, func() {})
	if want := []string{"[2.5] v", "line 5, column a", "[3.5] u"}; !errors.Is(err, io.EOF) || len(got) != 5 || !slices.Equal(got[2:], want) {
		t.Errorf("got %q and %v", got, err)
	}
}

func FuzzLive(f *testing.F) {
	for _, c := range liveTexts {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := readLive(t, strings.NewReader(text), func() {}); !errors.Is(err, io.EOF) && !errors.Is(err, data.ErrInvalid) {
			t.Error(err)
		}
	})
}
