package table

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/kernfit/kernfit/data"
)

// The orders of day, month and year.
const (
	dayFirst   = "dmy"
	monthFirst = "mdy"
	yearFirst  = "ymd"
)

// date reads a cell of a date column, in days since 1970-01-01 UTC. A missing one is NaN.
func (s *spelling) date(cell string) (float64, error) {
	if cell = strings.TrimSpace(cell); s.missingNumber(cell) {
		return math.NaN(), nil
	}
	if t, ok := parseDate(cell, s.dates); ok {
		return data.Days(t), nil
	}
	a, dayOK := parseDate(cell, dayFirst)
	b, monthOK := parseDate(cell, monthFirst)
	switch {
	case !dayOK && !monthOK:
		return 0, strayError{cell, "a date"}
	case s.dates != "":
		return 0, fmt.Errorf("%q is not a date in the order %s, which this file is read in; correct it or give --dates", cell, s.dates)
	case !a.Equal(b):
		return 0, fmt.Errorf("%q may be %s or %s; give --dates dmy or --dates mdy", cell, a.Format("2 January"), b.Format("2 January"))
	}
	return data.Days(a), nil
}

// settleDates takes the order of day and month from the first cell that allows only one.
func (s *spelling) settleDates(cells []string) {
	for _, cell := range cells {
		if s.dates != "" {
			return
		}
		if cell = strings.TrimSpace(cell); len(cell) < 4 || allDigits(cell[:4]) {
			continue
		}
		_, dayOK := parseDate(cell, dayFirst)
		if _, monthOK := parseDate(cell, monthFirst); dayOK && !monthOK {
			s.dates = dayFirst
		} else if monthOK && !dayOK {
			s.dates = monthFirst
		}
	}
}

func isDate(cell string) bool {
	_, ok := parseDate(cell, dayFirst)
	if !ok {
		_, ok = parseDate(cell, monthFirst)
	}
	return ok
}

// parseDate reads a date with an optional time. Without a zone it is in UTC.
// An empty order reads only the dates that show their own.
func parseDate(cell, order string) (time.Time, bool) {
	const shortest, longest = len("1/1/24"), 64
	if len(cell) < shortest || len(cell) > longest {
		return time.Time{}, false
	}
	if t, ok := parseISO(cell); ok {
		return t, true
	}
	if t, ok := parseQuarter(cell); ok {
		return t, true
	}
	cell, clock, ok := cutClock(cell)
	if !ok {
		return time.Time{}, false
	}
	year, month, day := calendarDate(cell, order)
	t := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	return t.Add(clock), year > 0 && month >= 1 && month <= 12 && t.Day() == day
}

// parseISO is a short cut for the commonest spellings, which the time package reads quickest as RFC 3339.
func parseISO(cell string) (t time.Time, ok bool) {
	const day, second = len("2006-01-02"), len("2006-01-02T15:04:05")
	if len(cell) < day || cell[4] != '-' || len(cell) > day && (len(cell) < second || cell[day] != 'T' && cell[day] != ' ') {
		return t, false
	}
	var buffer [64]byte
	text := append(buffer[:0], cell...)
	switch len(cell) {
	case day:
		text = append(text, "T00:00:00Z"...)
	case second:
		text = append(text, 'Z')
	}
	text[day] = 'T'
	err := t.UnmarshalText(text)
	return t, err == nil
}

var quarterPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:(\d{4})[-/ ]?Q([1-4])|Q([1-4])[-/ ](\d{4}))$`)
})

// parseQuarter reads 2024-Q1 or Q1 2024 as the quarter's first day.
func parseQuarter(cell string) (time.Time, bool) {
	if len(cell) > len("2024-Q1") || !strings.Contains(cell, "Q") {
		return time.Time{}, false
	}
	parts := quarterPattern().FindStringSubmatch(cell)
	if parts == nil || likelyYear(parts[1]+parts[4]) == 0 {
		return time.Time{}, false
	}
	return time.Date(fullYear(parts[1]+parts[4]), time.Month(3*((parts[2] + parts[3])[0]-'0')-2), 1, 0, 0, 0, 0, time.UTC), true
}

// calendarDate picks the numbers out of a date. Those that it cannot find are 0.
func calendarDate(text, order string) (year, month, day int) {
	parts, named, ok := dateParts(text, make([]string, 0, 3))
	number := func(k int) int {
		n, _ := strconv.Atoi(parts[k])
		return n
	}
	yearLeads := ok && len(parts[0]) == 4
	switch {
	case !ok:
		return 0, 0, 0
	case named > 0 && len(parts) == 1 && yearLeads:
		return likelyYear(parts[0]), named, 1
	case named > 0 && isShortMonth(text):
		return fullYear(parts[0]), named, 1
	case named == 0 && len(parts) == 2 && len(text) == len("01/2024") && text[2] == '/':
		return likelyYear(parts[1]), number(0), 1
	case named > 0 && len(parts) == 2 && yearLeads:
		return number(0), named, number(1)
	case named > 0 && len(parts) == 2:
		return fullYear(parts[1]), named, number(0)
	case named == 0 && len(parts) == 2 && yearLeads && (len(parts[1]) == 2 && text[4] == '-' || text[4] >= utf8.RuneSelf):
		return number(0), number(1), 1
	case named > 0 || len(parts) != 3 || len(parts[1]) > 2:
		return 0, 0, 0
	case yearLeads || order == yearFirst:
		return fullYear(parts[0]), number(1), number(2)
	case len(parts[2]) != 4 && !strings.Contains(text, "/") && len(parts[0])+len(parts[1]) < 4:
		return 0, 0, 0 // a version such as 1.2.10
	case order == monthFirst:
		return fullYear(parts[2]), number(0), number(1)
	case order == dayFirst || strings.Contains(text, "."): // nobody puts the month first between points
		return fullYear(parts[2]), number(1), number(0)
	}
	return 0, 0, 0
}

// dateParts appends the numbers of a date to parts, and returns its month if that is a name.
func dateParts(text string, parts []string) (_ []string, month int, ok bool) {
	for text != "" {
		end := 1
		switch c := text[0]; {
		case strings.IndexByte("-/., ", c) >= 0:
		case c-'0' < 10:
			for end < len(text) && text[end]-'0' < 10 {
				end++
			}
			parts = append(parts, text[:end])
		default:
			if end = len(text) - len(strings.TrimLeftFunc(text, unicode.IsLetter)); end == 0 {
				return nil, 0, false
			}
			named, known := dateWords()[strings.ToLower(text[:end])]
			if !known || named > 0 && month > 0 {
				return nil, 0, false
			}
			month = max(month, named)
		}
		text = text[end:]
	}
	return parts, month, len(parts) > 0
}

// fullYear reads a year of four digits, or one of two as POSIX does, from 1969 to 2068.
func fullYear(digits string) int {
	year, _ := strconv.Atoi(digits)
	switch len(digits) {
	case 2:
		return 1969 + (year+31)%100
	case 4:
		return year
	}
	return 0
}

// likelyYear is fullYear for a date without a day, which may as well be a code. It is 0 for an unlikely one.
func likelyYear(digits string) int {
	if year := fullYear(digits); year >= 1700 && year < 2200 {
		return year
	}
	return 0
}

// isShortMonth reports Excel's Jan-24. In capitals it is more likely a code.
func isShortMonth(cell string) bool {
	return len(cell) == len("Jan-24") && cell[3] == '-' && cell[2]-'a' < 26 && allDigits(cell[4:])
}

// dateLike matches a year and a time of day, with little else.
var dateLike = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^.{0,24}\b(19|20)\d\d\b.{0,12}\d:\d\d.{0,24}$`) })

// refuseDates finds a column of dates in a spelling that is not known, which would otherwise pass for text. It returns a row of it.
func (s *spelling) refuseDates(cells []string) (int, error) {
	var dates census
	last := 0
	for i, cell := range cells[:min(len(cells), kindSample)] {
		switch cell = strings.TrimSpace(cell); {
		case s.missingNumber(cell), isDate(cell):
		case !strings.Contains(cell, "19") && !strings.Contains(cell, "20") || !dateLike().MatchString(cell):
			return 0, nil
		default:
			dates.add(cell)
			last = i
		}
	}
	if len(dates.distinct) > fewStrayWords {
		return last, fmt.Errorf("%.40q looks like a date in a language or a zone that is not known; write it as 2024-01-31 14:05+01:00, or name the column in --text or --ignore", cells[last])
	}
	return 0, nil
}
