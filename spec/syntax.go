package spec

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Limits on the text. The complete spec of a kernel with a length for each of 100,000 columns fits.
const (
	maxBytes = 4 << 20
	maxDepth = 50
)

// A node is a piece of a spec, before any name is looked up:
//
//	expression = sum { "|" sum }
//	sum        = product { "+" product }
//	product    = power { "*" power }
//	power      = term [ "^" term ]
//	term       = word [ "(" items ")" ] | string | "[" items "]" | "{" items "}" | "(" expression ")"
//	items      = [ item { "," item } [ "," ] ]
//	item       = [ ( word | string ) "=" ] expression
type node struct {
	form  form
	text  string // of a word or string, or the name of a call
	items []*node
	key   *node // what stands before "=" in an item, or nil
	at    int   // offset in the spec, in bytes
}

type form int

const (
	word   form = iota // a name or a number
	quoted             // a string
	call
	vector
	choice
	// The operators, from the loosest to the tightest.
	pipe
	sum
	product
	power
)

// operators has the text between the items of each of those.
var operators = [...]string{pipe: " | ", sum: " + ", product: "*", power: "^"}

// punctuation ends a word.
const punctuation = `()[]{},=|+*^:;"'`

func endsWord(r rune) bool {
	return unicode.IsSpace(r) || !unicode.IsGraphic(r) || strings.ContainsRune(punctuation, r)
}

type parser struct {
	text      string
	at, depth int
}

func parse(text string) (*node, *Error) {
	p := &parser{text: text}
	if len(text) > maxBytes {
		return nil, mistake(maxBytes, "the spec is longer than %d MiB", maxBytes>>20)
	}
	if p.atEnd() {
		return nil, mistake(0, "the spec is empty; write a model, such as svc(c=10)")
	}
	n, err := p.expression()
	if err == nil && !p.atEnd() {
		return nil, p.unexpected("the end of the spec")
	}
	return n, err
}

// atEnd moves past space, and reports whether nothing is left.
func (p *parser) atEnd() bool {
	p.at = len(p.text) - len(strings.TrimLeftFunc(p.text[p.at:], unicode.IsSpace))
	return p.at == len(p.text)
}

func (p *parser) accept(mark byte) bool {
	found := !p.atEnd() && p.text[p.at] == mark
	if found {
		p.at++
	}
	return found
}

func (p *parser) unexpected(wanted string) *Error {
	if p.atEnd() {
		return mistake(p.at, "expected %s, but the spec ends here", wanted)
	}
	found, _ := utf8.DecodeRuneInString(p.text[p.at:])
	if found == ':' {
		return mistake(p.at, `expected %s, but found ":"; pairs are written [a=1, b=2]`, wanted)
	}
	return mistake(p.at, "expected %s, but found %q", wanted, string(found))
}

func (p *parser) expression() (*node, *Error) {
	if p.depth++; p.depth > maxDepth {
		return nil, mistake(p.at, "the spec is nested more than %d deep", maxDepth)
	}
	defer func() { p.depth-- }()
	return p.operation(pipe)
}

// operation reads operands that are joined by one operator, or by tighter ones.
func (p *parser) operation(operator form) (*node, *Error) {
	if operator > power {
		return p.term()
	}
	var operands []*node
	for more := true; more; more = p.accept(strings.TrimSpace(operators[operator])[0]) {
		operand, err := p.operation(operator + 1)
		if err != nil {
			return nil, err
		}
		operands = append(operands, operand)
	}
	switch {
	case len(operands) == 1:
		return operands[0], nil
	case operator == power && len(operands) > 2:
		return nil, mistake(operands[2].at, "a power of a power needs parentheses, as in (k^2)^3")
	}
	return &node{form: operator, items: operands, at: operands[0].at}, nil
}

func (p *parser) term() (*node, *Error) {
	p.atEnd()
	n := &node{at: p.at}
	switch {
	case p.accept('['):
		n.form = vector
		return n, p.items(n, ']')
	case p.accept('{'):
		n.form = choice
		return n, p.choices(n)
	case p.accept('('):
		inner, err := p.expression()
		if err == nil && !p.accept(')') {
			return nil, p.unexpected(`")"`)
		}
		return inner, err
	case p.accept('"'), p.accept('\''):
		n.form = quoted
		return n, p.quotation(n)
	}
	if n.text = p.word(); n.text == "" {
		return nil, p.unexpected("a name or a value")
	}
	if p.accept('(') {
		n.form = call
		return n, p.items(n, ')')
	}
	return n, nil
}

// word reads a name or a number. A number keeps a "+" that is its sign or that of its exponent.
func (p *parser) word() string {
	rest := p.text[p.at:]
	length := func(from int) int {
		if n := strings.IndexFunc(rest[from:], endsWord); n >= 0 {
			return from + n
		}
		return len(rest)
	}
	end := length(0)
	for signed := end; strings.HasPrefix(rest[signed:], "+") && strings.Count(rest[:signed], "+") < 2; {
		signed = length(signed + 1)
		if _, err := strconv.ParseFloat(rest[:signed], 64); !errors.Is(err, strconv.ErrSyntax) {
			end = signed
		}
	}
	p.at += end
	return rest[:end]
}

// quotation reads the string that opens at n. Double quotes take Go's escapes, and single quotes none.
func (p *parser) quotation(n *node) *Error {
	if p.text[n.at] == '\'' {
		text, _, closed := strings.Cut(p.text[p.at:], "'")
		if !closed {
			return mistake(n.at, "this quotation mark is never closed")
		}
		n.text, p.at = text, p.at+len(text)+1
		return nil
	}
	literal, err := strconv.QuotedPrefix(p.text[n.at:])
	if err != nil {
		return mistake(n.at, `this quotation mark is never closed, or a \ in the string is not doubled`)
	}
	n.text, _ = strconv.Unquote(literal) // QuotedPrefix has checked it
	p.at = n.at + len(literal)
	return nil
}

func (p *parser) items(list *node, closer byte) *Error {
	for !p.accept(closer) {
		item, err := p.expression()
		if err != nil {
			return err
		}
		if key := item; (key.form == word || key.form == quoted) && p.accept('=') {
			if item, err = p.expression(); err != nil {
				return err
			}
			item.key = key
		}
		list.items = append(list.items, item)
		if !p.accept(',') && (p.atEnd() || p.text[p.at] != closer) {
			return p.unexpected(`"," or "` + string(closer) + `"`)
		}
	}
	return nil
}

func (p *parser) choices(n *node) *Error {
	if err := p.items(n, '}'); err != nil {
		return err
	}
	if len(n.items) == 0 {
		return mistake(n.at, "{} leaves nothing to search")
	}
	if k := slices.IndexFunc(n.items, func(item *node) bool { return item.key != nil }); k >= 0 {
		return mistake(n.items[k].key.at, "{…} lists values to search; pairs are written [a=1, b=2]")
	}
	return nil
}

// is reports whether n is the given lower-case word, in any letter case.
func (n *node) is(keyword string) bool { return n.form == word && strings.EqualFold(n.text, keyword) }

// withKey returns n as the value of another key, or of none.
func (n *node) withKey(key *node) *node {
	keyed := *n
	keyed.key = key
	return &keyed
}

// String returns the text that parses to n.
func (n *node) String() string {
	var b strings.Builder
	n.print(&b)
	return b.String()
}

func (n *node) print(b *strings.Builder) {
	if n.key != nil {
		n.key.print(b)
		b.WriteByte('=')
	}
	list := func(opener, separator, closer string) {
		b.WriteString(opener)
		for k, item := range n.items {
			if k > 0 {
				b.WriteString(separator)
			}
			if n.form > pipe && item.form >= pipe && item.form <= n.form {
				b.WriteString("(" + item.String() + ")")
			} else {
				item.print(b)
			}
		}
		b.WriteString(closer)
	}
	switch n.form {
	case word:
		b.WriteString(n.text)
	case quoted:
		b.WriteString(strconv.Quote(n.text))
	case call:
		list(n.text+"(", ", ", ")")
	case vector:
		list("[", ", ", "]")
	case choice:
		list("{", ", ", "}")
	default:
		list("", operators[n.form], "")
	}
}
