package serve

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/kernfit/kernfit/data"
)

// DefaultAddress is on loopback.
const DefaultAddress = "127.0.0.1:8080"

// ErrExposed is the cause of the refusal of an address that other machines could reach without a token.
var ErrExposed = errors.New("other machines could reach it")

// Address returns HOST:PORT for that or for a port alone, which is on loopback.
// It refuses any other host unless the options have a Token, or NoToken.
func (o Options) Address(address string) (string, error) {
	if !strings.Contains(address, ":") {
		address = "127.0.0.1:" + address
	}
	host, port, err := net.SplitHostPort(address)
	if _, notPort := strconv.ParseUint(port, 10, 16); err != nil || notPort != nil {
		return "", data.Invalid("the address must be a port or HOST:PORT, such as %s", DefaultAddress)
	}
	switch {
	case strings.EqualFold(host, "localhost"):
		return net.JoinHostPort("127.0.0.1", port), nil
	case !isLoopback(host) && o.Token == "" && !o.NoToken:
		return "", data.Invalid("%s is not a loopback address, so %w", address, ErrExposed)
	}
	return address, nil
}

// Listen opens an address that [Options.Address] allows. Port 0 is any that is free.
func (h *Handler) Listen(address string) (net.Listener, error) {
	address, err := h.options.Address(address)
	if err != nil {
		return nil, err
	}
	return net.Listen("tcp", address)
}

// Serve answers on l, and watches the model's file, until ctx ends. It then
// takes no more connections, and returns when the requests in progress are answered.
func (h *Handler) Serve(ctx context.Context, l net.Listener) error {
	const headerTimeout, idleTimeout, headerBytes = 10 * time.Second, 2 * time.Minute, 64 << 10
	timeout := h.options.Timeout
	server := &http.Server{
		Handler: h, ErrorLog: h.options.Log, MaxHeaderBytes: headerBytes, IdleTimeout: idleTimeout,
		ReadHeaderTimeout: min(timeout, headerTimeout), ReadTimeout: timeout, WriteTimeout: 2 * timeout,
		BaseContext: func(net.Listener) context.Context { return context.WithoutCancel(ctx) },
	}
	watching, stop := context.WithCancel(ctx)
	defer stop()
	go h.Watch(watching)
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(l) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*timeout+headerTimeout)
	defer cancel()
	if err := server.Shutdown(draining); err != nil {
		return errors.Join(fmt.Errorf("some requests were cut off: %w", err), server.Close())
	}
	return nil
}
