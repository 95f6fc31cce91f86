// Package lines cuts a stream of text into blocks of whole lines, which can be
// parsed side by side, and writes lines likewise. Unless it is eager, where it cuts depends on the text alone.
package lines

import (
	"bytes"
	"errors"
	"io"
	"strconv"
	"unsafe"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/simd"
)

const (
	// BlockSize is the usual length of a block: it stays in a core's cache with what is parsed from it.
	BlockSize = 256 << 10
	// PerBatch is the number of blocks that are read and then parsed together.
	PerBatch = 16
	// MaxLength is the length in bytes of the longest line.
	MaxLength = 64 << 20
)

// ErrTooLong says that a row is longer than MaxLength.
var ErrTooLong = errors.New("the row is longer than the limit of " + strconv.Itoa(MaxLength>>20) + " MiB")

// A Block is some whole lines.
type Block struct {
	// Text is overwritten by the next batch: whatever outlives that must be a copy.
	Text string
	// Line is the number of the first line, from 1.
	Line int
}

// A Reader reads batches of blocks.
type Reader struct {
	// Cut returns the length of the whole records at the front of text, which
	// starts a record on the given line, or 0 if there is none yet. At the end
	// of the input all the text is taken. Nil makes each line a record.
	Cut func(text []byte, line int, atEnd bool) (int, error)
	// Eager makes a batch of whatever whole lines have arrived, in one block, in place of waiting for more.
	Eager bool
	// Size, unless 0, is about the length of the text, which spares a short one the memory of a whole block.
	Size int

	in      io.Reader
	source  string
	buffers [PerBatch][]byte
	rest    []byte // read, but in no block yet
	line    int
	atEnd   bool
}

// NewReader reads from in, which messages call source.
func NewReader(in io.Reader, source string) *Reader {
	return &Reader{in: in, source: source, line: 1}
}

// Done reports whether the latest batch was the last.
func (r *Reader) Done() bool { return r.atEnd }

// Next returns the next batch, which is empty after the last.
func (r *Reader) Next() ([]Block, error) {
	var batch []Block
	for k := 0; k < PerBatch && !r.atEnd && (k == 0 || !r.Eager); k++ {
		b, err := r.read(&r.buffers[k])
		if err != nil {
			return nil, err
		}
		if b.Text != "" {
			batch = append(batch, b)
		}
	}
	return batch, nil
}

// read returns the next block, which lies in buffer. It is empty only at the end or with an error.
func (r *Reader) read(buffer *[]byte) (Block, error) {
	text, err := r.fill(buffer)
	b := Block{unsafe.String(unsafe.SliceData(text), len(text)), r.line}
	r.line += bytes.Count(text, []byte{'\n'})
	return b, err
}

// fill reads into buffer, doubling it until it holds a whole record, and returns those it holds.
func (r *Reader) fill(buffer *[]byte) ([]byte, error) {
	*buffer = append((*buffer)[:0], r.rest...)
	text := *buffer
	for {
		size := min(max(BlockSize, 2*len(text)), MaxLength+1)
		if r.Size > 0 {
			size = min(size, len(text)+r.Size+1)
		}
		if cap(text) < size {
			text = append(simd.Mapped(make([]byte, 0, size)), text...)
		}
		for len(text) < size && !r.atEnd {
			n, err := r.in.Read(text[len(text):size])
			text, r.atEnd = text[:len(text)+n], errors.Is(err, io.EOF)
			if err != nil && !r.atEnd {
				return nil, err
			}
			if r.Eager && bytes.IndexByte(text[len(text)-n:], '\n') >= 0 {
				break
			}
		}
		end, err := r.cut(text)
		switch {
		case err != nil:
			return nil, err
		case end > 0 || r.atEnd:
			*buffer, r.rest = text, text[end:]
			return text[:end], nil
		case len(text) > MaxLength:
			return nil, data.Invalid("%s, line %d: %w", r.source, r.line, ErrTooLong)
		}
	}
}

func (r *Reader) cut(text []byte) (int, error) {
	switch {
	case r.Cut != nil:
		return r.Cut(text, r.line, r.atEnd)
	case r.atEnd:
		return len(text), nil
	}
	return bytes.LastIndexByte(text, '\n') + 1, nil
}
