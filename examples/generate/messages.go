package main

import (
	"math/rand/v2"
	"strings"
)

// messages is a text problem. Both kinds of message draw on everyday words, and now and then on the other kind's phrases.
var messages = example{
	name: "messages", train: 600, test: 200,
	header: []string{"text", "label"},
	row: func(random *rand.Rand, _ int) []string {
		label, own, other := "ham", chat, offers
		if random.IntN(4) == 0 {
			label, own, other = "spam", offers, chat
		}
		var words []string
		for range 3 + random.IntN(3) {
			phrases := own
			if random.IntN(10) == 0 {
				phrases = other
			}
			words = append(words, pick(random, phrases), pick(random, everyday))
		}
		return []string{strings.Join(words, " "), label}
	},
}

var (
	chat = []string{
		"see you", "running late", "how was dinner?", "call mum", "on the train", "thanks a lot", "are you free",
		"bring the keys", "meeting moved", "good night", "lunch?", "I forgot", "happy birthday!", "back home",
	}
	offers = []string{
		"WIN $500", "claim your prize", "FREE entry", "fr33 cash", "act fast!!", "reply YES", "you are selected",
		"cheap loans", "only $1", "click the link", "urgent!", "winner", "70% off", "call 0800",
	}
	everyday = strings.Fields("now today tomorrow please and so then ok again soon here tonight later too")
)

func pick(random *rand.Rand, choices []string) string { return choices[random.IntN(len(choices))] }
