package table

import (
	"strings"
	"time"
)

// cutClock takes a time of day, with any zone, out of a date. The year may follow it, as C's ctime has it.
func cutClock(cell string) (day string, clock time.Duration, ok bool) {
	colon := strings.IndexByte(cell, ':')
	if colon < 0 {
		return cell, 0, true
	}
	day = strings.TrimRight(cell[:colon], "0123456789")
	text, year := cell[len(day):], ""
	if colon-len(day) == len("2006") { // as in a web server's log
		day, text = cell[:colon], cell[colon+1:]
	} else if k := len(text) - len(" 2006"); k > 0 && text[k] == ' ' && allDigits(text[k+1:]) {
		text, year = text[:k], text[k:]
	}
	clock, ok = parseClock(text)
	return strings.TrimSuffix(day, "T") + year, clock, ok
}

// parseClock returns the time from midnight UTC to a time of day such as 9:30 pm or 21:30:00.5+01:00.
func parseClock(text string) (time.Duration, bool) {
	text = strings.ToUpper(strings.ReplaceAll(strings.ReplaceAll(text, " ", ""), "\u202f", ""))
	text = strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(text, "Z"), "UTC"), "GMT")
	for _, zone := range zoneNames {
		if local, named := strings.CutSuffix(text, zone.name); named {
			text = local + zone.offset
			break
		}
	}
	local, zone := text, ""
	if k := strings.IndexAny(text, "+-"); k >= 0 {
		local, zone = text[:k], zoneLayouts[min(len(text)-k, len(zoneLayouts)-1)]
	}
	layout := "15:04"
	if strings.Count(local, ":") > 1 {
		layout = "15:04:05"
	}
	if strings.HasSuffix(local, "M") {
		layout = "3" + layout[2:] + "PM"
	}
	t, err := time.ParseInLocation(layout+zone, text, time.UTC)
	return t.Sub(clockEpoch), err == nil
}

var (
	// zoneNames are those of RFC 5322, and of continental Europe. Most others have several meanings.
	zoneNames = []struct{ name, offset string }{
		{"CET", "+01"}, {"CEST", "+02"}, {"EET", "+02"}, {"EEST", "+03"}, {"EST", "-05"}, {"EDT", "-04"},
		{"CST", "-06"}, {"CDT", "-05"}, {"MST", "-07"}, {"MDT", "-06"}, {"PST", "-08"}, {"PDT", "-07"},
	}
	zoneLayouts = [...]string{3: "-07", 5: "-0700", 6: "-07:00"} // by length
	clockEpoch  = time.Date(0, time.January, 1, 0, 0, 0, 0, time.UTC)
)
