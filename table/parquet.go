package table

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	parquetformat "github.com/parquet-go/parquet-go/format"
	"github.com/tidwall/gjson"

	"github.com/kernfit/kernfit/internal/lines"
)

// A leaf is a column of a Parquet file. A list takes one cell for each element of its first row.
type leaf struct {
	first, cells int
	set          setter
}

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
	if err := checkRowGroups(in.name, content, file.Metadata().RowGroups); err != nil {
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
func checkRowGroups(source string, content *io.SectionReader, groups []parquetformat.RowGroup) error {
	for k, group := range groups {
		var values, bytes float64
		for _, column := range group.Columns {
			if err := checkPages(content, &column.MetaData); err != nil {
				return fmt.Errorf("row group %d, column %s: %w", k+1, strings.Join(column.MetaData.PathInSchema, "."), err)
			}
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

// checkPages refuses a page that claims to be larger than its column. The library would allocate that much before it found out.
func checkPages(content *io.SectionReader, column *parquetformat.ColumnMetaData) error {
	const headerBytes = 512 // most have far fewer
	at := cmp.Or(column.DictionaryPageOffset, column.DataPageOffset)
	for end := min(content.Size(), at+column.TotalCompressedSize); at < end; {
		var page parquetformat.PageHeader
		header := new(thrift.CompactProtocol).NewReader(bufio.NewReaderSize(io.NewSectionReader(content, at, content.Size()-at), headerBytes))
		if err := thrift.NewDecoder(header).Decode(&page); err != nil {
			return err
		}
		at += int64(header.BytesRead()) + int64(page.CompressedPageSize)
		if page.CompressedPageSize < 0 || at > content.Size() || int64(page.UncompressedPageSize) > column.TotalUncompressedSize {
			return errors.New("it is damaged: a page is larger than its column")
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
	p.leaves = make([]leaf, len(paths))
	for _, k := range indexFirst(file) {
		path := paths[k]
		column, _ := file.Schema().Lookup(path...)
		l := leaf{len(p.names), max(1, length[k]), setterOf(column.Node.Type())}
		name := strings.TrimSuffix(strings.TrimSuffix(strings.Join(path, "."), ".list.element"), ".list.item")
		if p.leaves[k] = l; column.MaxRepetitionLevel == 0 {
			p.names = append(p.names, name)
			continue
		}
		for i := range l.cells {
			p.names = append(p.names, name+"."+strconv.Itoa(i))
		}
	}
	return nil
}

// indexFirst orders the leaves as pandas shows them. It stores a frame's index last, where that would pass for the target.
func indexFirst(file *parquet.File) (order []int) {
	metadata, _ := file.Lookup("pandas")
	index, others := gjson.Get(metadata, "index_columns").Array(), []int(nil)
	for k, path := range file.Schema().Columns() {
		if slices.ContainsFunc(index, func(name gjson.Result) bool { return name.Str == path[0] }) {
			order = append(order, k)
		} else {
			others = append(others, k)
		}
	}
	return append(order, others...)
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
