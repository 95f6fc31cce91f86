package table

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/lines"
)

// headSize is how many bytes the format and the separator are told from.
const headSize = 128 << 10

const gzipMagic = "\x1f\x8b"

// An input is an open file, unzipped.
type input struct {
	*bufio.Reader
	name    string   // for messages
	file    *os.File // where the content is a regular file's own bytes
	size    int      // of a content that is in memory, or else 0
	peeked  string   // the latest head, which telling the format asks for several times
	closers []func()
	live    func() string // gives the head of a pipe, where waiting for a full one will not do
}

func openInput(path string, o Options) (*input, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	in := &input{name: "standard input"}
	if path != "-" {
		in.name = path
	}
	if o.File != nil {
		in.take(o.File)
	} else if path == "-" {
		in.readFrom(cmp.Or[io.Reader](o.Stdin, os.Stdin))
	} else if file, err := os.Open(path); err == nil {
		in.take(file)
	} else {
		return nil, data.Invalid("%w", err)
	}
	if magic, _ := in.Peek(2); string(magic) == gzipMagic {
		unzipped, err := gzip.NewReader(in.Reader)
		if err != nil {
			in.close()
			return nil, in.damaged(err)
		}
		in.file = nil
		in.readFrom(unzipped)
	}
	return in, nil
}

func (in *input) take(file *os.File) {
	in.closers = append(in.closers, func() { _ = file.Close() })
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		in.file = file
	}
	in.readFrom(file)
}

func (in *input) close() {
	for _, closer := range slices.Backward(in.closers) {
		closer()
	}
	in.closers = nil
}

func (in *input) readFrom(r io.Reader) {
	in.Reader = bufio.NewReaderSize(&namedReader{in: in, from: r}, min(headSize, cmp.Or(in.size, headSize)))
}

// A namedReader puts the file's name on a failure to read it, and repeats the failure, so that peeking cannot lose it.
type namedReader struct {
	in   *input
	from io.Reader
	err  error
}

func (r *namedReader) Read(p []byte) (n int, _ error) {
	if r.err == nil {
		n, r.err = r.from.Read(p)
		if r.err != nil && !errors.Is(r.err, io.EOF) {
			r.err = r.in.damaged(r.err)
		}
	}
	return n, r.err
}

func (in *input) damaged(cause error) error {
	if errors.Is(cause, data.ErrInvalid) || errors.Is(cause, context.Canceled) || errors.Is(cause, context.DeadlineExceeded) {
		return cause
	}
	return data.Invalid("%s cannot be read: %w", in.name, cause)
}

// A tokenReader serves a parser that holds each token whole. It fails where one is longer than any row may be.
type tokenReader struct {
	io.Reader
	length int // set to 0 after each token
}

func (r *tokenReader) Read(p []byte) (int, error) {
	if r.length > lines.MaxLength {
		return 0, lines.ErrTooLong
	}
	n, err := r.Reader.Read(p)
	r.length += n
	return n, err
}

// guard, when deferred, reports a library's panic over a damaged file, or its error, as bad input.
func (in *input) guard(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("it is damaged: %v", cause)
	}
	if *err != nil {
		*err = in.damaged(*err)
	}
}

// head returns the start of the content without consuming it.
func (in *input) head() string {
	if in.live != nil {
		return in.live()
	}
	head, _ := in.Peek(headSize) // the next Read reports any failure
	if string(head) != in.peeked {
		in.peeked = string(head)
	}
	return in.peeked
}

// whole gives random access to the content, from memory where the source has none.
func (in *input) whole(ctx context.Context) (*io.SectionReader, error) {
	if in.file != nil {
		info, err := in.file.Stat()
		if err != nil {
			return nil, err
		}
		return io.NewSectionReader(in.file, 0, info.Size()), nil
	}
	const copies = 3 // reading an unknown length takes up to that many times the result
	content, err := io.ReadAll(io.LimitReader(in, lines.Room(ctx)/copies+1))
	return io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))), cmp.Or(err, lines.Afford(ctx, in.name, copies*float64(len(content))))
}

// decode turns the content into UTF-8 whose lines end in a line feed.
func (in *input) decode(encoding string) error {
	var decoder transform.Transformer = transform.Nop
	if encoding != "" {
		named, err := htmlindex.Get(encoding)
		if err != nil {
			return data.Invalid("--encoding is %q; it must name a character set, such as windows-1252", encoding)
		}
		decoder = named.NewDecoder()
	}
	if first, _ := in.Peek(1); encoding != "" || len(first) == 1 && first[0] >= 0xef { // no byte order mark starts lower
		in.readFrom(transform.NewReader(in.Reader, unicode.BOMOverride(decoder)))
	}
	if head := in.head(); strings.Count(head, "\r") > 2*strings.Count(head, "\n") {
		in.readFrom(returnsAsFeeds{in.Reader})
	}
	return nil
}

type returnsAsFeeds struct{ io.Reader }

func (r returnsAsFeeds) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	for i, c := range p[:n] {
		if c == '\r' {
			p[i] = '\n'
		}
	}
	return n, err
}
