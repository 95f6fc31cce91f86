package serve

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

// An access says who may use a route.
type access int

const (
	private   access = iota
	tokenless        // for probes, which have no secrets
	linkable         // needs no token, and a link on another site may lead to it
)

// A guard decides who is answered.
type guard struct {
	// token is a digest, so that comparing takes a time that is free of its length too.
	token *[sha256.Size]byte
	local bool // only this machine is answered
}

func newGuard(o Options) guard {
	if o.Token != "" {
		return guard{token: new(sha256.Sum256([]byte(o.Token)))}
	}
	return guard{local: !o.NoToken}
}

func isToken(token string) bool {
	return !strings.ContainsFunc(token, func(c rune) bool { return c <= ' ' || c > '~' })
}

func (g guard) check(r *http.Request, a access) error {
	switch {
	case g.token != nil:
		if a == private && !g.hasToken(r) {
			return refuse(http.StatusUnauthorized, "this server needs its token, in the header Authorization: Bearer TOKEN")
		}
	case g.local && isRemote(r.RemoteAddr):
		return refuse(http.StatusForbidden, "this server has no token, so it answers only its own machine")
	// A web page can point a name of its own at this machine, and is then of the same origin.
	case g.local && !isLoopback((&url.URL{Host: r.Host}).Hostname()):
		return refuse(http.StatusForbidden, "this server has no token, so it answers only under the name localhost or a loopback address")
	case isCrossOrigin(r) && (a != linkable || r.Header.Get("Sec-Fetch-Mode") != "navigate"):
		return refuse(http.StatusForbidden, "this server has no token, so it does not answer pages of another origin")
	}
	return nil
}

func (g guard) hasToken(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	digest := sha256.Sum256([]byte(strings.TrimSpace(token)))
	return subtle.ConstantTimeCompare(digest[:], g.token[:]) == 1 && strings.EqualFold(scheme, "Bearer")
}

// isRemote is false for a peer without an IP address, as on a Unix socket.
func isRemote(peer string) bool {
	address, err := netip.ParseAddrPort(peer)
	return err == nil && !address.Addr().IsLoopback()
}

// isLoopback looks up no name, since what a name stands for can change.
func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return err == nil && address.IsLoopback() || strings.EqualFold(host, "localhost")
}

// isCrossOrigin applies the rule of [http.CrossOriginProtection], which lets every GET pass, to all methods.
func isCrossOrigin(r *http.Request) bool {
	asPost := http.Request{Method: http.MethodPost, Host: r.Host, URL: r.URL, Header: r.Header}
	return sameOrigin.Check(&asPost) != nil
}

var sameOrigin http.CrossOriginProtection
