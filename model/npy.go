package model

import (
	"archive/zip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unsafe"
)

// npyMagic starts version 1.0 of NumPy's format. A uint16 follows, which is
// the length of a Python dictionary that describes the array, and then the cells.
const npyMagic = "\x93NUMPY\x01\x00"

// A cellType is a kind of number as arrays hold it.
type cellType struct {
	descr string // NumPy's name
	typ   reflect.Type
}

var cellTypes = map[reflect.Kind]cellType{
	reflect.Bool:    {"|b1", reflect.TypeFor[bool]()},
	reflect.Int8:    {"|i1", reflect.TypeFor[int8]()},
	reflect.Int16:   {"<i2", reflect.TypeFor[int16]()},
	reflect.Int32:   {"<i4", reflect.TypeFor[int32]()},
	reflect.Int64:   {"<i8", reflect.TypeFor[int64]()},
	reflect.Int:     {"<i8", reflect.TypeFor[int64]()},
	reflect.Uint8:   {"|u1", reflect.TypeFor[uint8]()},
	reflect.Uint16:  {"<u2", reflect.TypeFor[uint16]()},
	reflect.Uint32:  {"<u4", reflect.TypeFor[uint32]()},
	reflect.Uint64:  {"<u8", reflect.TypeFor[uint64]()},
	reflect.Uint:    {"<u8", reflect.TypeFor[uint64]()},
	reflect.Float32: {"<f4", reflect.TypeFor[float32]()},
	reflect.Float64: {"<f8", reflect.TypeFor[float64]()},
}

func isCell(t reflect.Type) bool { return cellTypes[t.Kind()].typ != nil }

func (c cellType) headerStart() string {
	return "{'descr': '" + c.descr + "', 'fortran_order': False, 'shape': ("
}

// npyEntry returns the file for a slice of numbers. It shares the slice's memory where it can.
func npyEntry(name string, slice reflect.Value, shape ...int) entry {
	cell := cellTypes[slice.Type().Elem().Kind()]
	header := cell.headerStart()
	for _, n := range shape {
		header += strconv.Itoa(n) + ","
	}
	header += "), }"
	const alignment, lengthSize = 64, 2
	used := len(npyMagic) + lengthSize + len(header) + len("\n")
	header += strings.Repeat(" ", -used&(alignment-1)) + "\n"
	head := binary.LittleEndian.AppendUint16([]byte(npyMagic), uint16(len(header)))
	return entry{name + ".npy", append(head, header...), littleEndian(memory(resized(slice, cell.typ)), cell)}
}

// readNPY sets slice to the cells of the array in f, and returns its shape.
func readNPY(f *zip.File, slice reflect.Value) (shape []int, err error) {
	r, err := f.Open()
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, r.Close()) }()
	elem := slice.Type().Elem()
	cell := cellTypes[elem.Kind()]
	shape, headSize, err := readShape(r, cell)
	if err != nil {
		return nil, err
	}
	count := uint64(1) // of at most two factors below 2³¹
	for _, n := range shape {
		count *= uint64(n)
	}
	if size, each := f.UncompressedSize64-headSize, uint64(cell.typ.Size()); size%each != 0 || size/each != count {
		return nil, fmt.Errorf("%d bytes do not make an array of shape %v", size, shape)
	}
	if elem.Size() == cell.typ.Size() {
		cell.typ = elem // which may be a named type
	}
	cells := reflect.MakeSlice(reflect.SliceOf(cell.typ), int(count), int(count))
	body := memory(cells)
	if _, err := io.ReadFull(r, body); err != nil {
		return nil, err
	}
	if _, err := io.Copy(io.Discard, r); err != nil { // the checksum is tested at the end
		return nil, err
	}
	if elem.Kind() == reflect.Bool && slices.ContainsFunc(body, func(b byte) bool { return b > 1 }) {
		return nil, errors.New("a cell is neither true nor false")
	}
	if bigEndian {
		copy(body, littleEndian(body, cell))
	}
	slice.Set(resized(cells, elem))
	return shape, nil
}

func readShape(r io.Reader, cell cellType) (shape []int, headSize uint64, err error) {
	start := make([]byte, len(npyMagic)+2)
	if _, err := io.ReadFull(r, start); err != nil {
		return nil, 0, err
	}
	header := make([]byte, binary.LittleEndian.Uint16(start[len(npyMagic):]))
	if _, err := io.ReadFull(r, header); err != nil {
		return nil, 0, err
	}
	rest, ok := strings.CutPrefix(string(header), cell.headerStart())
	sizes, _, _ := strings.Cut(rest, ")")
	for size := range strings.SplitSeq(strings.TrimSuffix(sizes, ","), ",") {
		n, err := strconv.Atoi(strings.TrimSpace(size))
		shape, ok = append(shape, n), ok && err == nil && n >= 0 && n <= math.MaxInt32
	}
	if !ok || len(shape) > 2 || string(start[:len(npyMagic)]) != npyMagic {
		return nil, 0, fmt.Errorf("it is not a vector or matrix of %s", cell.typ)
	}
	return shape, uint64(len(start) + len(header)), nil
}

// memory returns the bytes behind a slice of numbers.
func memory(slice reflect.Value) []byte {
	return unsafe.Slice((*byte)(slice.UnsafePointer()), slice.Len()*int(slice.Type().Elem().Size()))
}

// resized returns the numbers in cells as large as elem. It copies only ints on a 32-bit machine.
func resized(slice reflect.Value, elem reflect.Type) reflect.Value {
	if slice.Type().Elem().Size() == elem.Size() {
		return slice
	}
	out := reflect.MakeSlice(reflect.SliceOf(elem), slice.Len(), slice.Len())
	for i := range slice.Len() {
		out.Index(i).Set(slice.Index(i).Convert(elem))
	}
	return out
}

var bigEndian = binary.NativeEndian.Uint16([]byte{0, 1}) == 1

// littleEndian converts between the machine's byte order and the file's, in either direction.
func littleEndian(cells []byte, cell cellType) []byte {
	if bigEndian {
		cells = slices.Clone(cells)
		for number := range slices.Chunk(cells, int(cell.typ.Size())) {
			slices.Reverse(number)
		}
	}
	return cells
}
