package libsvm

import (
	"bufio"
	"errors"
	"io"
	"os"

	"github.com/kernfit/kernfit/data"
)

// LoadRange reads the range file at path.
func LoadRange(path string) (*Range, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, data.Invalid("can't open range file: %w", err)
	}
	defer f.Close() //nolint:errcheck // only read
	return ReadRange(f, path)
}

// ReadRange reads a range file, which messages call source.
func ReadRange(in io.Reader, source string) (*Range, error) {
	file, r := rangeReader{fieldReader{in: bufio.NewReader(in), source: source}}, new(Range)
	if err := file.readLimits(r); errors.Is(err, io.EOF) {
		return nil, data.Invalid("%s ends before the limits of its x section; it is cut short, or not a range file", source)
	} else if err != nil {
		return nil, err
	}
	for {
		f, err := file.feature()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if f.Min != f.Max {
			r.Features = append(r.Features, f)
		}
	}
	if err := r.Check(); err != nil {
		return nil, data.Invalid("%s: %w", source, err)
	}
	return r, nil
}

type rangeReader struct{ fieldReader }

// readLimits reads all that comes before the features.
func (file *rangeReader) readLimits(r *Range) error {
	section, err := file.next()
	if err == nil && len(section) == 1 && section[0] == "y" {
		r.Target = new(Mapping)
		if err := file.readIntervals(&r.Target.To, &r.Target.From); err != nil {
			return err
		}
		section, err = file.next()
	}
	if err != nil {
		return err
	}
	if len(section) != 1 || section[0] != "x" {
		return file.invalid("a range file has the letter x alone here, but this line starts with %.40q", section[0])
	}
	return file.readIntervals(&r.To)
}

func (file *rangeReader) readIntervals(intervals ...*Interval) error {
	for _, in := range intervals {
		fields, err := file.next()
		if err != nil {
			return err
		}
		if *in, err = file.interval(fields); err != nil {
			return err
		}
	}
	return nil
}

func (file *rangeReader) feature() (Feature, error) {
	fields, err := file.next()
	if err != nil {
		return Feature{}, err
	}
	index, err := file.integers("the index", fields[:1], 1, 0)
	if err != nil {
		return Feature{}, err
	}
	in, err := file.interval(fields[1:])
	return Feature{index[0], in}, err
}

func (file *rangeReader) interval(fields []string) (Interval, error) {
	ends, err := file.numbers("the interval", fields, 2)
	if err != nil {
		return Interval{}, err
	}
	return Interval{ends[0], ends[1]}, nil
}

// Write writes the range file.
func (r *Range) Write(w io.Writer) error {
	if err := r.Check(); err != nil {
		return err
	}
	var text []byte
	if t := r.Target; t != nil {
		text = appendList(append(text, "y\n"...), "", t.To.Min, t.To.Max)
		text = appendList(text, "", t.From.Min, t.From.Max)
	}
	text = appendList(append(text, "x\n"...), "", r.To.Min, r.To.Max)
	for _, f := range r.Features {
		text = appendList(text, "", float64(f.Index), f.Min, f.Max)
	}
	_, err := w.Write(text)
	return err
}
