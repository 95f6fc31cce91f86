package remote

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/kernfit/kernfit/cluster"
	"github.com/kernfit/kernfit/internal/cli"
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/task"
)

// An uploader puts a command's inputs in its job's store.
type uploader struct {
	stdin io.Reader
	store string
	// spools hold the inputs that can be read only once, since each is read for its hash and again to be sent.
	spools []*os.File
}

func (u *uploader) input(ctx context.Context, path string) (in cli.Input, err error) {
	in.Path = path
	if task.IsURL(path) {
		in.Files, in.Many, err = cluster.Files(ctx, path, u.store)
		return in, err
	}
	in.Many = path != "-" && task.IsMany(path)
	if info, err := os.Stat(path); !in.Many && (path == "-" || err != nil || !info.Mode().IsRegular()) {
		f, err := u.spool(ctx, path)
		in.Files = []task.File{f}
		return in, err
	}
	if in.Files, err = task.Files(path); err != nil {
		return in, err
	}
	step := job.Steps(ctx, "hashing the inputs", len(in.Files))
	return in, par.Try(len(in.Files), func(k int) (err error) {
		defer step()
		f := &in.Files[k]
		f.Stamp = "" // a file that was only touched makes no new job
		f.Key, err = task.PutBytes(ctx, func(w io.Writer) error { return copyFile(w, f.Name) })
		return err
	})
}

func (u *uploader) spool(ctx context.Context, path string) (f task.File, err error) {
	spool, err := os.CreateTemp("", "kernfit-")
	if err != nil {
		return f, err
	}
	_ = os.Remove(spool.Name()) // so that it goes even if the process is killed; on Windows, close removes it
	u.spools = append(u.spools, spool)
	if path == "-" {
		_, err = io.Copy(spool, u.stdin)
	} else {
		err = copyFile(spool, path)
	}
	if err != nil {
		return f, err
	}
	f.Name = path
	if f.Size, err = spool.Seek(0, io.SeekCurrent); err != nil {
		return f, err
	}
	f.Key, err = task.PutBytes(ctx, func(w io.Writer) error {
		_, err := io.Copy(w, io.NewSectionReader(spool, 0, f.Size))
		return err
	})
	return f, err
}

func (u *uploader) close() {
	for _, spool := range u.spools {
		_, _ = spool.Close(), os.Remove(spool.Name()) // they are only copies
	}
}

func copyFile(w io.Writer, path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(w, f)
	return errors.Join(err, f.Close())
}
