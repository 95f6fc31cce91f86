package task

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/kernfit/kernfit/model"
)

// ByContent starts the keys that are named after their bytes.
const ByContent = "content/"

func digestOf(key string) string { return strings.TrimPrefix(key, ByContent) }

// PutBytes stores what write produces, unless it is there already, and returns its key.
// It calls write up to twice, and so holds none of the bytes.
func PutBytes(ctx context.Context, write func(io.Writer) error) (key string, err error) {
	hash := sha256.New()
	if err := write(hash); err != nil {
		return "", err
	}
	key, store := fmt.Sprintf("%s%x", ByContent, hash.Sum(nil)), siteOf(ctx).Store
	if there, err := store.Has(ctx, key); there || err != nil {
		return key, err
	}
	return key, store.Write(ctx, key, write)
}

// Open opens the bytes that are stored under a key.
func Open(ctx context.Context, key string) (*os.File, error) { return siteOf(ctx).Store.Open(ctx, key) }

// A Ref stands for a value in the store.
type Ref[T any] struct{ Key string }

// Put stores a value that [model.Encode] can write. Equal values get the same Ref.
func Put[T any](ctx context.Context, value T) (Ref[T], error) {
	key, err := PutBytes(ctx, func(w io.Writer) error { return model.Encode(w, value) })
	return Ref[T]{key}, err
}

func write[T any](ctx context.Context, key string, value T) error {
	return siteOf(ctx).Store.Write(ctx, key, func(w io.Writer) error { return model.Encode(w, value) })
}

// Get reads the value.
func (r Ref[T]) Get(ctx context.Context) (none T, _ error) {
	f, err := Open(ctx, r.Key)
	if err != nil {
		return none, err
	}
	defer func() { _ = f.Close() }() // it was only read
	info, err := f.Stat()
	if err != nil {
		return none, err
	}
	value, err := model.Decode[T](f, info.Size())
	if err != nil {
		return none, fmt.Errorf("%s in the store: %w", r.Key, err)
	}
	return value, nil
}

// A remembered is the value that was read last.
type remembered[T any] struct {
	mutex sync.Mutex
	ref   Ref[T]
	value T
}

func (m *remembered[T]) get(ctx context.Context, ref Ref[T]) (T, error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.ref != ref {
		value, err := ref.Get(ctx)
		if err != nil {
			return value, err
		}
		m.ref, m.value = ref, value
	}
	return m.value, nil
}
