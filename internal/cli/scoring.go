package cli

import (
	"context"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/table"
	"github.com/kernfit/kernfit/task"
)

func init() { task.Register[scoring]() }

// scoring has a task for each shard, which stores the text of its predictions in pieces.
type scoring struct {
	Predictor predictor
	Files     []task.File
	Read      table.Options
	Layout    layout
}

// scored is what has become of a shard.
type scored struct {
	// Head is the start of the output, and Pieces are the keys of what follows.
	Head    string
	Pieces  []string
	Rows    int
	Elapsed time.Duration
	Marks   table.Marks
}

func (w scoring) Do(ctx context.Context, k int) (s scored, _ error) {
	const pieceBytes = 16 << 20
	if err := w.Predictor.warm(ctx); err != nil {
		return s, err
	}
	var text strings.Builder
	flush := func() error {
		key, err := task.PutBytes(ctx, func(out io.Writer) error {
			_, err := io.WriteString(out, text.String())
			return err
		})
		s.Pieces = append(s.Pieces, key)
		text.Reset()
		return err
	}
	err := table.EachBatch(ctx, w.Files[k], w.Read, func(rows *table.Table) error {
		batch, elapsed, err := w.Predictor.predict(ctx, rows)
		if err != nil {
			return err
		}
		if s.Rows == 0 {
			s.Head, s.Marks = w.Layout.head(batch), rows.Marks
		}
		err = w.Layout.rows(&text, batch, s.Rows == 0)
		if s.Rows, s.Elapsed = s.Rows+batch.Rows, s.Elapsed+elapsed; err != nil || text.Len() < pieceBytes {
			return err
		}
		return flush()
	})
	if err != nil || text.Len() == 0 {
		return s, err
	}
	return s, flush()
}

// write puts the shards' predictions together, in order.
func (w scoring) write(ctx context.Context, out io.Writer, total *tally) error {
	head, marks := "", table.Marks{}
	return task.Each(ctx, "predicting", w, len(w.Files), func(k int, s scored) error {
		if err := marks.Add(s.Marks); err != nil || s.Rows == 0 {
			return err
		}
		lead := w.Layout.joint()
		if total.rows == 0 {
			head, lead = s.Head, s.Head
		} else if data.FoldName(s.Head) != data.FoldName(head) {
			return data.Invalid("%s gives other output columns than the files before it; give --keep the names of columns, not their numbers", w.Files[k].Name)
		}
		total.add(s.Rows, s.Elapsed)
		_, err := io.WriteString(out, lead)
		for p := 0; p < len(s.Pieces) && err == nil; p++ {
			err = copyStored(ctx, out, s.Pieces[p])
		}
		return err
	})
}

func copyStored(ctx context.Context, out io.Writer, key string) error {
	f, err := task.Open(ctx, key)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, f)
	return errors.Join(err, f.Close())
}
