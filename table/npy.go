package table

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"codeberg.org/sbinet/npyio/npy"

	"github.com/kernfit/kernfit/internal/lines"
)

// An array is the body of a .npy file. It is read in parts, where the library reads only the whole.
type array struct {
	in            *input
	rows, columns int
	order         binary.ByteOrder
	element       npyElement
	byColumn      io.ReaderAt // the body, if it is in Fortran order
	done          int         // rows
}

// An npyElement stores the bits of one number, of size bytes, in cell j.
type npyElement struct {
	size int
	set  func(r *row, j int, bits uint64)
}

var npyElements = map[string]npyElement{
	"f8": {8, func(r *row, j int, bits uint64) { r.numbers[j] = math.Float64frombits(bits) }},
	"f4": {4, func(r *row, j int, bits uint64) { r.numbers[j] = float64(math.Float32frombits(uint32(bits))) }},
	"f2": {2, func(r *row, j int, bits uint64) { r.numbers[j] = halfFloat(uint16(bits)) }},
	"i8": {8, setSigned[int64]}, "i4": {4, setSigned[int32]}, "i2": {2, setSigned[int16]}, "i1": {1, setSigned[int8]},
	"u8": {8, setUnsigned}, "u4": {4, setUnsigned}, "u2": {2, setUnsigned}, "u1": {1, setUnsigned}, "b1": {1, setUnsigned},
}

// halfFloat widens an IEEE 754 binary16 number. The library's own conversion gets the subnormal ones wrong.
func halfFloat(bits uint16) float64 {
	exponent, fraction := int(bits>>10&0x1f), float64(bits&0x3ff)
	x := math.Ldexp(1024+fraction, exponent-25)
	switch {
	case exponent == 0:
		x = math.Ldexp(fraction, -24)
	case exponent == 0x1f && fraction > 0:
		x = math.NaN()
	case exponent == 0x1f:
		x = math.Inf(1)
	}
	if bits>>15 == 1 {
		return -x
	}
	return x
}

func setSigned[T int8 | int16 | int32 | int64](r *row, j int, bits uint64) {
	setInteger(r, j, int64(T(bits)))
}

func setUnsigned(r *row, j int, bits uint64) { setInteger(r, j, bits) }

func openNpy(ctx context.Context, in *input, _ Options) (_ *sheet, err error) {
	defer in.guard(&err)
	start := in.head()
	head := strings.NewReader(start)
	if strings.HasPrefix(start, "\x93NUMPY\x02") && len(start) >= 12 && start[10:12] != "\x00\x00" { // the library would allocate it
		return nil, errors.New("its header is longer than that of any array of numbers")
	}
	r, err := npy.NewReader(head)
	if err != nil {
		return nil, err
	}
	a, err := newArray(in, r.Header)
	if err != nil {
		return nil, err
	}
	offset := head.Size() - int64(head.Len())
	if r.Header.Descr.Fortran {
		whole, err := in.whole(ctx)
		if err != nil {
			return nil, err
		}
		a.byColumn = io.NewSectionReader(whole, offset, whole.Size()-offset)
	} else if _, err := in.Discard(int(offset)); err != nil {
		return nil, err
	}
	return &sheet{next: a.next, rows: int64(a.rows), headerless: true, numbered: true}, nil
}

func newArray(in *input, h npy.Header) (*array, error) {
	shape, dtype := h.Descr.Shape, strings.Trim(h.Descr.Type, `'"`)
	element, known := npyElements[strings.TrimLeft(dtype, "<>|=")]
	switch {
	case !known:
		return nil, fmt.Errorf("its elements are %.60s; convert them with astype(float), or save a table that has text or names as Parquet or CSV", dtype)
	case len(shape) == 0:
		return nil, errors.New("it holds one number, not rows")
	}
	a := &array{in: in, rows: shape[0], columns: 1, order: binary.LittleEndian, element: element}
	if dtype[0] == '>' {
		a.order = binary.BigEndian
	}
	for _, n := range shape[1:] {
		if n < 1 || h.Descr.Fortran && len(shape) > 2 {
			return nil, fmt.Errorf("its shape is %v; save it with reshape(len(x), -1)", shape)
		}
		if n > MaxColumns/a.columns {
			return nil, tooWide(in.name)
		}
		a.columns *= n
	}
	return a, nil
}

func (a *array) next() (blocks []block, last bool, err error) {
	for len(blocks) < lines.PerBatch && a.done < a.rows {
		rows := min(a.rows-a.done, max(1, 4*blockCells/a.columns))
		body, err := a.read(rows)
		if err != nil {
			return nil, false, a.in.damaged(fmt.Errorf("it ends before the %d rows that its header gives: %w", a.rows, err))
		}
		blocks, a.done = append(blocks, a.block(body, a.done, rows)), a.done+rows
	}
	return blocks, a.done >= a.rows, nil
}

// read returns the bytes of the next rows, in the file's order.
func (a *array) read(rows int) (body []byte, err error) {
	size := a.element.size
	body = make([]byte, rows*a.columns*size)
	if a.byColumn == nil {
		_, err = io.ReadFull(a.in, body)
		return body, err
	}
	for j := 0; j < a.columns && err == nil; j++ {
		_, err = a.byColumn.ReadAt(body[j*rows*size:][:rows*size], int64((j*a.rows+a.done)*size))
	}
	return body, err
}

func (a *array) block(body []byte, first, rows int) block {
	down, across := a.columns*a.element.size, a.element.size
	if a.byColumn != nil {
		down, across = a.element.size, rows*a.element.size
	}
	return block{rows, func(visit func(*row) error) error {
		r := blankRow(0, a.columns)
		for i := range rows {
			for j := range a.columns {
				a.element.set(&r, j, a.bits(body[i*down+j*across:]))
			}
			r.line = first + i + 1
			if err := visit(&r); err != nil {
				return err
			}
		}
		return nil
	}}
}

func (a *array) bits(b []byte) uint64 {
	switch a.element.size {
	case 8:
		return a.order.Uint64(b)
	case 4:
		return uint64(a.order.Uint32(b))
	case 2:
		return uint64(a.order.Uint16(b))
	}
	return uint64(b[0])
}
