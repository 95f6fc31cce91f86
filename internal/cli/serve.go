package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/words"
	"github.com/kernfit/kernfit/serve"
)

// tokenVariable holds the token, which in a flag would show in the list of processes.
const tokenVariable = "KERNFIT_TOKEN"

type serveFlags struct {
	serve.Options
	listen, tokenFile, maxBody string
}

func (a *app) serveCommand() *cobra.Command {
	var f serveFlags
	command := &cobra.Command{
		Use:   "serve MODEL",
		Short: "Answer HTTP requests with a model's predictions",
		Long: `Serve takes rows as JSON or CSV at /predict, and speaks the Open Inference Protocol under /v2.
It has a page for trying a row at /, and Prometheus metrics at /metrics. It reloads MODEL when the file changes.
On any address but loopback it needs a token, in ` + tokenVariable + ` or --token-file, or else --no-token.`,
		Example: `  kernfit serve risk.kf
  curl localhost:8080/predict --data-binary @new.csv
  kernfit serve risk.kf --listen 0.0.0.0:8080 --token-file /run/secrets/token`,
		Args:              operands("MODEL"),
		ValidArgsFunction: completeFiles(1),
		RunE:              a.action(func(ctx context.Context, args []string) error { return a.serve(ctx, args[0], f) }),
	}
	flags := command.Flags()
	flags.StringVar(&f.listen, "listen", serve.DefaultAddress, "listen on `HOST:PORT`, or on a port of loopback; port 0 is any free one")
	flags.StringVar(&f.Name, "name", "", "the model's `NAME` under /v2/models (default: that of the file)")
	flags.StringVar(&f.tokenFile, "token-file", "", "require the token in `FILE` of each request (default: that in "+tokenVariable+")")
	flags.BoolVar(&f.NoToken, "no-token", false, "answer other machines without a token")
	flags.StringVar(&f.maxBody, "max-body", humanize.IBytes(serve.DefaultMaxBody), "refuse a request of more than `SIZE`")
	flags.IntVar(&f.MaxRequests, "max-requests", serve.DefaultMaxRequests, "refuse more than `N` requests at once")
	flags.DurationVar(&f.Timeout, "timeout", serve.DefaultTimeout, "give up a request after `TIME`")
	command.MarkFlagsMutuallyExclusive("token-file", "no-token")
	completeWords(command, "listen", serve.DefaultAddress)
	completeWords(command, "name")
	completeWords(command, "max-body", "1MB", "100MB")
	completeWords(command, "max-requests")
	completeWords(command, "timeout", "5s", "2m")
	addDialectFlags(command, &f.Dialect)
	return command
}

// complete fills in the options that flags give in another form, and refuses an exposed address before anything is loaded.
func (f *serveFlags) complete() error {
	size, err := humanize.ParseBytes(f.maxBody)
	switch {
	case err != nil || size == 0 || size > math.MaxInt32:
		return data.Invalid("--max-body %s: give a size below 2GiB with its unit, such as 100MB", f.maxBody)
	case f.MaxRequests < 1:
		return data.Invalid("--max-requests %d: give 1 or more", f.MaxRequests)
	case f.Timeout <= 0:
		return data.Invalid("--timeout %v: give a time above 0, such as 30s", f.Timeout)
	}
	f.MaxBody, f.Token = int64(size), strings.TrimSpace(os.Getenv(tokenVariable))
	if f.tokenFile != "" {
		if f.Token, err = readToken(f.tokenFile); err != nil {
			return err
		}
	}
	if f.Token != "" && f.NoToken {
		return data.Invalid("--no-token was given, but %s holds one; drop one of them", tokenVariable)
	}
	if _, err := f.Address(f.listen); errors.Is(err, serve.ErrExposed) {
		return fmt.Errorf("--listen %w; put a token in %s or --token-file, or give --no-token", err, tokenVariable)
	} else if err != nil {
		return fmt.Errorf("--listen %s: %w", f.listen, err)
	}
	return nil
}

func readToken(path string) (string, error) {
	const longest = 4 << 10
	file, err := os.Open(path)
	if err != nil { // without the path, which may be a token in the wrong place
		return "", data.Invalid("--token-file cannot be opened: %w", errors.Unwrap(err))
	}
	defer func() { _ = file.Close() }() // it was only read
	content, err := io.ReadAll(io.LimitReader(file, longest+1))
	token := strings.TrimSpace(strings.TrimPrefix(string(content), "\ufeff"))
	if err != nil || token == "" || len(content) > longest {
		return "", data.Invalid("--token-file %s must be a file with one line of 1 to %d characters", path, longest)
	}
	return token, nil
}

func (a *app) serve(ctx context.Context, path string, f serveFlags) error {
	if err := f.complete(); err != nil {
		return err
	}
	if path == standardStream {
		return data.Invalid("serve watches the model's file, so it cannot read the model from standard input")
	}
	a.console.close()
	f.Log = log.New(a.console, "", log.LstdFlags)
	h, err := await(ctx, func() (*serve.Handler, error) { return serve.Open(ctx, path, f.Options) })
	if err != nil {
		return err
	}
	listener, err := h.Listen(f.listen)
	if err != nil {
		return data.Invalid("%w; give another address in --listen", err)
	}
	collectAsUsual()
	draining.Store(true)
	if url := "http://" + listener.Addr().String(); a.json {
		err = json.NewEncoder(a.stdout).Encode(map[string]string{"url": url})
	} else if !a.quiet {
		_, err = fmt.Fprintf(a.stdout, "Serving %s at %s\n", words.Printable(path), url)
	}
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	if err := h.Serve(ctx, listener); err != nil {
		a.console.say(err.Error()) // or it would pass for the interruption
		a.status = statusFailed
	}
	return nil
}
