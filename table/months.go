package table

import (
	"strings"
	"sync"
)

// monthNames has each month in English, German, French, Spanish, Italian, Portuguese and Dutch.
var monthNames = [...]string{
	1:  "january januar jänner janvier enero gennaio janeiro januari",
	2:  "february februar février febrero febbraio fevereiro februari",
	3:  "march märz mrz mars marzo março maart mrt",
	4:  "april avril abril aprile",
	5:  "may mai mayo maggio maio mei",
	6:  "june juni juin junio giugno junho",
	7:  "july juli juillet julio luglio julho",
	8:  "august août agosto augustus",
	9:  "september septembre septiembre settembre setembro",
	10: "october oktober octobre octubre ottobre outubro",
	11: "november novembre noviembre novembro",
	12: "december dezember décembre diciembre dicembre dezembro",
}

// dateWords has the month of each word that a date may hold, or 0 for a weekday or another filler. A name may be cut to three letters.
var dateWords = sync.OnceValue(func() map[string]int {
	words := map[string]int{}
	add := func(names string, month int) {
		for name := range strings.FieldsSeq(names) {
			for letters := []rune(name); len(letters) >= 3; letters = letters[:len(letters)-1] {
				words[string(letters)] = month
			}
			words[name] = month
		}
	}
	add("monday tuesday wednesday thursday friday saturday sunday st nd rd th er de 年 月 日 년 월 일", 0)
	for month, names := range monthNames {
		add(names, month)
	}
	delete(words, "jui") // juin or juillet
	return words
})
