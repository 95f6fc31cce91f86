package cluster

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"gocloud.dev/blob"
	"gocloud.dev/gcerrors"
	"golang.org/x/sync/errgroup"

	"github.com/kernfit/kernfit/task"
)

// transfers is how many requests to a store are made at once, which mostly wait on the network.
const transfers = 16

// reading keeps the AWS SDK from printing a line for each object that has no checksum, as on many compatible servers.
var reading = &blob.ReaderOptions{BeforeRead: func(as func(any) bool) error {
	var options *[]func(*s3.Options)
	if as(&options) {
		*options = append(*options, func(o *s3.Options) { o.DisableLogOutputChecksumValidationSkipped = true })
	}
	return nil
}}

// A prefix is a shelf in a bucket.
type prefix struct {
	bucket *blob.Bucket
	start  string
	cache  *cache
}

func (prefix) create() error { return nil }

func (p prefix) Has(ctx context.Context, key string) (bool, error) {
	there, err := p.bucket.Exists(ctx, p.start+key)
	return there, outage(err)
}

func (p prefix) stream(ctx context.Context, key string) (io.ReadCloser, error) {
	r, err := p.bucket.NewReader(ctx, p.start+key, reading)
	return r, outage(err)
}

func (p prefix) Open(ctx context.Context, key string) (*os.File, error) {
	download := func(w io.Writer) error { return outage(p.bucket.Download(ctx, p.start+key, w, reading)) }
	if digest, named := strings.CutPrefix(key, task.ByContent); named {
		return p.cache.open(digest, verified(key, download))
	}
	return p.cache.once(download)
}

func (p prefix) Write(ctx context.Context, key string, write func(io.Writer) error) error {
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	w, err := p.bucket.NewWriter(ctx, p.start+key, &blob.WriterOptions{ContentType: "application/octet-stream"})
	if err != nil {
		return outage(err)
	}
	if err := write(storeWriter{ctx, w}); err != nil {
		abandon()
		_ = w.Close() // with its context ended, it stores nothing
		return err
	}
	return outage(w.Close())
}

func (p prefix) clear(ctx context.Context, which parts) error {
	var group errgroup.Group
	group.SetLimit(transfers)
	err := eachObject(ctx, p.bucket, p.start, func(object *blob.ListObject) {
		if !which.include(strings.TrimPrefix(object.Key, p.start)) {
			return
		}
		group.Go(func() error {
			if err := p.bucket.Delete(ctx, object.Key); gcerrors.Code(err) != gcerrors.NotFound {
				return err
			}
			return nil
		})
	})
	return errors.Join(err, group.Wait())
}

// eachObject visits the objects whose keys begin with start, in order.
func eachObject(ctx context.Context, b *blob.Bucket, start string, visit func(*blob.ListObject)) error {
	for objects := b.List(&blob.ListOptions{Prefix: start}); ; {
		object, err := objects.Next(ctx)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return outage(err)
		}
		visit(object)
	}
}
