package prep

import (
	"slices"

	"github.com/kernfit/kernfit/data"
)

// clocks lists the numeric columns that say when a row was taken, where a model is to flag novel
// rows: every later time would be one. It lists none if they are all the inputs that there are.
func (e Encode) clocks(d *data.Set) (found []int) {
	for j := 0; e.Alarms && j < len(d.Columns); j++ {
		if !slices.Contains(e.Keep, d.Columns[j].Name) && isClock(d, j) {
			found = append(found, j)
		}
	}
	if len(found) == d.X.Width()+len(d.Text) {
		return nil
	}
	return found
}

// isClock takes a number for a time by its name, if it also runs forward, as a response time does not.
func isClock(d *data.Set, j int) bool {
	words := nameWords(d.Columns[j].Name)
	if d.Columns[j].Kind == data.Date || slices.Contains(words, "timestamp") {
		return true
	}
	if d.Len() < fewRows || !slices.ContainsFunc(words, isTime) {
		return false
	}
	for i := 1; i < d.Len(); i++ {
		if d.X.Row(i).At(j) < d.X.Row(i-1).At(j) {
			return false
		}
	}
	return d.X.Row(d.Len()-1).At(j) > d.X.Row(0).At(j)
}

func isTime(word string) bool {
	switch word {
	case "t", "ts", "time", "datetime", "date", "epoch", "elapsed", "uptime", "step", "tick", "cycle",
		"day", "days", "hour", "hours", "minute", "minutes", "second", "seconds", "sec", "ms":
		return true
	}
	return false
}
