package table

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"
	parquetformat "github.com/parquet-go/parquet-go/format"

	"github.com/kernfit/kernfit/internal/lines"
)

// A leaf is a column of a Parquet file. A list takes one cell for each element of its first row.
type leaf struct {
	first, cells int
	set          setter
}

// A setter stores a value that is not null in cell j.
type setter func(r *row, j int, v parquet.Value)

type parquetFile struct {
	in     *input
	reader *parquet.GenericReader[any]
	buffer []parquet.Row
	unread []parquet.Row // of the buffer
	leaves []leaf
	names  []string
	done   int // rows
}

func openParquet(ctx context.Context, in *input, _ Options) (_ *sheet, err error) {
	defer in.guard(&err)
	content, err := in.whole(ctx)
	if err != nil {
		return nil, err
	}
	file, err := parquet.OpenFile(content, content.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, err
	}
	if err := checkRowGroups(in.name, file.Metadata().RowGroups); err != nil {
		return nil, err
	}
	p := &parquetFile{in: in, reader: parquet.NewGenericReader[any](file), names: []string{}}
	in.closers = append(in.closers, func() { _ = p.reader.Close() })
	if err := p.layOut(file); err != nil {
		return nil, err
	}
	p.buffer = make([]parquet.Row, max(1, blockCells/max(1, len(p.names))))
	return &sheet{next: batches(p.read), names: p.names, rows: file.NumRows(), numbered: true}, nil
}

// checkRowGroups refuses rows that would unpack to more than the limits, on average.
func checkRowGroups(source string, groups []parquetformat.RowGroup) error {
	for k, group := range groups {
		var values, bytes float64
		for _, column := range group.Columns {
			values, bytes = values+float64(column.MetaData.NumValues), bytes+float64(column.MetaData.TotalUncompressedSize)
		}
		if rows := float64(max(1, group.NumRows)); values/rows > MaxColumns {
			return tooWide(source)
		} else if bytes/rows > lines.MaxLength {
			return fmt.Errorf("row group %d: %w", k+1, lines.ErrTooLong)
		}
	}
	return nil
}

func (p *parquetFile) layOut(file *parquet.File) error {
	first, firstRow := parquet.NewGenericReader[any](file), make([]parquet.Row, 1)
	defer func() { _ = first.Close() }()
	if _, err := first.ReadRows(firstRow); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	paths := file.Schema().Columns()
	length := make([]int, len(paths))
	for _, v := range firstRow[0] {
		length[v.Column()]++
	}
	for k, path := range paths {
		column, _ := file.Schema().Lookup(path...)
		l := leaf{len(p.names), max(1, length[k]), setterOf(column.Node.Type())}
		name := strings.TrimSuffix(strings.TrimSuffix(strings.Join(path, "."), ".list.element"), ".list.item")
		if p.leaves = append(p.leaves, l); column.MaxRepetitionLevel == 0 {
			p.names = append(p.names, name)
			continue
		}
		for i := range l.cells {
			p.names = append(p.names, name+"."+strconv.Itoa(i))
		}
	}
	return nil
}

func (p *parquetFile) read() (rows []row, err error) {
	defer p.in.guard(&err)
	if err := p.refill(); err != nil {
		return nil, err
	}
	width, text := len(p.names), 0
	cells, rows := blankRow(0, len(p.unread)*width), make([]row, 0, len(p.unread))
	for i := 0; i < len(p.unread) && text < mostText; i++ {
		p.done++
		rows = append(rows, row{p.done, cells.texts[i*width:][:width], cells.numbers[i*width:][:width]})
		for k, list := range p.unread[i].Range {
			p.leaves[k].fill(&rows[i], list)
		}
		text += rows[i].textLength()
	}
	p.unread = p.unread[len(rows):]
	return rows, nil
}

func (p *parquetFile) refill() error {
	if len(p.unread) > 0 {
		return nil
	}
	n, err := p.reader.ReadRows(p.buffer)
	switch p.unread = p.buffer[:n]; {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case n == 0 && int64(p.done) != p.reader.NumRows():
		return fmt.Errorf("it ends after %d of its %d rows", p.done, p.reader.NumRows())
	}
	return nil
}

func (l leaf) fill(r *row, list []parquet.Value) {
	if len(list) > l.cells {
		r.texts[l.first] = fmt.Sprintf("a list of %d, not %d", len(list), l.cells) // a stray word, if the column is used
		return
	}
	for i, v := range list {
		if !v.IsNull() {
			l.set(r, l.first+i, v)
		}
	}
}

func setterOf(t parquet.Type) setter {
	if t.LogicalType() == nil {
		return setPhysical
	}
	switch logical := t.LogicalType().Value.(type) {
	case *parquetformat.DateType:
		return func(r *row, j int, v parquet.Value) {
			r.setTime(j, time.Unix(0, 0).UTC().AddDate(0, 0, int(v.Int32())))
		}
	case *parquetformat.TimestampType:
		unit := int64(logical.Unit.Value.Duration())
		perSecond := int64(time.Second) / unit
		return func(r *row, j int, v parquet.Value) {
			r.setTime(j, time.Unix(v.Int64()/perSecond, v.Int64()%perSecond*unit))
		}
	case *parquetformat.DecimalType:
		return func(r *row, j int, v parquet.Value) { setDecimal(r, j, v, int(logical.Scale)) }
	case *parquetformat.Float16Type:
		return func(r *row, j int, v parquet.Value) {
			r.numbers[j] = halfFloat(binary.LittleEndian.Uint16(v.ByteArray()))
		}
	case *parquetformat.UUIDType:
		return func(r *row, j int, v parquet.Value) {
			b := v.ByteArray()
			r.texts[j] = fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
		}
	case *parquetformat.IntType:
		if !logical.IsSigned {
			mask := uint64(math.MaxUint64) >> (64 - logical.BitWidth)
			return func(r *row, j int, v parquet.Value) { setInteger(r, j, v.Uint64()&mask) }
		}
	}
	return setPhysical
}

func setPhysical(r *row, j int, v parquet.Value) {
	const julianDayOf1970 = 2440588
	switch v.Kind() {
	case parquet.Boolean:
		r.texts[j] = strconv.FormatBool(v.Boolean())
	case parquet.Int32:
		r.numbers[j] = float64(v.Int32())
	case parquet.Int64:
		setInteger(r, j, v.Int64())
	case parquet.Int96: // Spark's and Hive's timestamps: nanoseconds into a Julian day
		stamp := v.Int96()
		r.setTime(j, time.Unix(0, stamp.Int64()).UTC().AddDate(0, 0, int(stamp[2])-julianDayOf1970))
	case parquet.Float:
		r.numbers[j] = float64(v.Float())
	case parquet.Double:
		r.numbers[j] = v.Double()
	default:
		r.texts[j] = string(v.ByteArray())
	}
}

// setDecimal stores an integer, or big-endian bytes in two's complement, divided by 10^scale.
func setDecimal(r *row, j int, v parquet.Value, scale int) {
	n := new(big.Int)
	switch v.Kind() {
	case parquet.Int32:
		n.SetInt64(int64(v.Int32()))
	case parquet.Int64:
		n.SetInt64(v.Int64())
	default:
		b := v.ByteArray()
		if n.SetBytes(b); len(b) > 0 && b[0] >= 0x80 {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
		}
	}
	digits := n.String()
	if r.numbers[j], _ = strconv.ParseFloat(digits+"e"+strconv.Itoa(-scale), 64); scale == 0 {
		r.texts[j] = digits
	}
}
