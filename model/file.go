package model

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"reflect"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/atomicfile"
)

// FormatVersion is the version of the model file that Save writes and Load reads.
const FormatVersion = 1

const (
	formatName   = "kernfit model"
	manifestName = "manifest.json"
	zipMagic     = "PK\x03\x04"

	// Save never compresses, so these bind only a file that was packed again:
	// it may unpack to unpackedFloor bytes, or to unpackedRatio times its size.
	unpackedFloor = 8 << 20
	unpackedRatio = 100
	// maxPackedManifest is lower, since parsed JSON can take thirty times the memory of its text.
	maxPackedManifest = 16 << 20
)

type manifest struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	Model   any    `json:"model"`
	// Notes are for people and other tools. They are the one thing that a reader may pass over.
	Notes any `json:"notes,omitempty"`
}

// Save writes m as a zip of a JSON manifest and .npy arrays, which numpy.load
// opens. The same model gives the same bytes. If m holds a type that has no
// name from [Register], nothing is written.
func Save(w io.Writer, m Model) error {
	if m == nil {
		return data.Invalid("there is no model to save")
	}
	return Encode(w, m)
}

// Encode is [Save] for any value that is made as the parts of a model are.
func Encode[T any](w io.Writer, value T) error {
	var e encoder
	tree, err := e.encode(reflect.ValueOf(&value).Elem(), place{})
	if err != nil {
		return data.Invalid("the model cannot be saved: %w", err)
	}
	text, err := json.MarshalIndent(manifest{Format: formatName, Version: FormatVersion, Model: tree}, "", " ")
	if err != nil {
		return err
	}
	archive := zip.NewWriter(w)
	if err := store(archive, entry{name: manifestName, body: text}); err != nil {
		return err
	}
	for _, array := range e.arrays {
		if err := store(archive, array); err != nil {
			return err
		}
	}
	return archive.Close()
}

// SaveFile is [Save] to a file. If it fails or is killed, a file that was at path stays whole.
func SaveFile(path string, m Model) error {
	return atomicfile.Write(path, func(w io.Writer) error { return Save(w, m) })
}

// An entry is a file of the zip. Its content is head and then body.
type entry struct {
	name       string
	head, body []byte
}

// store gives the size and checksum ahead of the content, so that readers which stream can follow.
func store(archive *zip.Writer, e entry) error {
	const zipVersion, firstDay = 20, 1<<5 | 1 // 2.0, and 1980-01-01
	size := uint64(len(e.head) + len(e.body))
	w, err := archive.CreateRaw(&zip.FileHeader{
		Name: e.name, Method: zip.Store, CompressedSize64: size, UncompressedSize64: size,
		CRC32:          crc32.Update(crc32.ChecksumIEEE(e.head), crc32.IEEETable, e.body),
		CreatorVersion: zipVersion, ReaderVersion: zipVersion,
		ModifiedDate: firstDay, // CreateRaw ignores Modified
	})
	if err != nil {
		return err
	}
	if _, err := w.Write(e.head); err != nil {
		return err
	}
	_, err = w.Write(e.body)
	return err
}

// Load reads a model that [Save] wrote. The packages that define its parts
// must be part of the program; package kernfit imports all the built-in ones.
// A damaged, foreign or newer file gives an error that matches [data.ErrInvalid].
func Load(r io.Reader) (Model, error) {
	var content bytes.Buffer
	if _, err := content.ReadFrom(io.LimitReader(r, int64(len(zipMagic)))); err != nil {
		return nil, err
	}
	if content.String() == zipMagic { // anything else is refused without reading on
		if _, err := io.Copy(&content, r); err != nil {
			return nil, err
		}
	}
	return Decode[Model](bytes.NewReader(content.Bytes()), int64(content.Len()))
}

// LoadFile is [Load] from a file.
func LoadFile(path string) (Model, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	return loadOpened(path, f)
}

// LoadFS is [Load] from a file of fsys, such as one embedded in the program.
func LoadFS(fsys fs.FS, name string) (Model, error) {
	if fsys == nil {
		return nil, data.Invalid("there is no file system to read %s from", name)
	}
	f, err := fsys.Open(name)
	if err != nil {
		return nil, err
	}
	return loadOpened(name, f)
}

func loadOpened(name string, f fs.File) (m Model, err error) {
	defer func() { _ = f.Close() }() // it was only read
	info, err := f.Stat()
	switch at, seeks := f.(io.ReaderAt); {
	case err != nil:
		return nil, err
	case info.IsDir():
		err = data.Invalid("this is a folder, not a model file")
	case seeks && info.Mode().IsRegular():
		m, err = Decode[Model](at, info.Size())
	default:
		m, err = Load(f)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return m, nil
}

// Decode reads a value that [Encode] wrote.
func Decode[T any](r io.ReaderAt, size int64) (none T, _ error) {
	files, err := listFiles(r, size)
	if err != nil {
		return none, err
	}
	tree, err := readManifest(files[manifestName])
	if err != nil {
		return none, err
	}
	var value T
	if err := (decoder{files}).decode(tree, reflect.ValueOf(&value).Elem(), place{}); err != nil {
		if _, unknown := errors.AsType[unknownError](err); unknown {
			return none, data.Invalid("%w", err)
		}
		return none, damaged(err)
	}
	if delete(files, manifestName); len(files) > 0 {
		return none, data.Invalid("the model file holds %.80q, which this program has no use for; use a newer kernfit", firstKey(files))
	}
	return value, nil
}

func damaged(cause error) error {
	if _, system := errors.AsType[*fs.PathError](cause); system {
		return cause
	}
	return data.Invalid("the model file is damaged or cut short: %w", cause)
}

func listFiles(r io.ReaderAt, size int64) (map[string]*zip.File, error) {
	start := make([]byte, len(zipMagic))
	n, err := r.ReadAt(start, 0)
	switch {
	case size == 0:
		return nil, data.Invalid("the model file is empty")
	case n < len(start) && !errors.Is(err, io.EOF):
		return nil, err
	case string(start[:n]) != zipMagic[:n]:
		return nil, data.Invalid("this is not a kernfit model file, which is a zip")
	}
	archive, err := zip.NewReader(r, size)
	if err != nil {
		return nil, damaged(err)
	}
	limit := uint64(max(unpackedFloor, unpackedRatio*size))
	files, left := make(map[string]*zip.File, len(archive.File)), limit
	for _, f := range archive.File {
		most := left
		if f.Method == zip.Store {
			most = min(left, uint64(size))
		} else if f.Name == manifestName {
			most = min(left, maxPackedManifest)
		}
		if f.UncompressedSize64 > most {
			return nil, data.Invalid("the model file is damaged or too tightly packed: its %d bytes claim to hold far more; if it was compressed, zip it again with -0", size)
		}
		if files[f.Name] != nil {
			return nil, damaged(fmt.Errorf("it holds %.80q twice", f.Name))
		}
		files[f.Name], left = f, left-f.UncompressedSize64
	}
	return files, nil
}

// readManifest returns the model's part of the manifest f, with numbers as [json.Number].
func readManifest(f *zip.File) (any, error) {
	if f == nil {
		return nil, data.Invalid("this is not a kernfit model file: the zip has no %s", manifestName)
	}
	r, err := f.Open()
	if err != nil {
		return nil, damaged(err)
	}
	text, err := io.ReadAll(r)
	if err = errors.Join(err, r.Close()); err != nil {
		return nil, damaged(err)
	}
	var m manifest
	parser := json.NewDecoder(bytes.NewReader(text))
	parser.UseNumber()
	parser.DisallowUnknownFields()
	switch err := parser.Decode(&m); {
	case m.Format != formatName:
		return nil, data.Invalid("this is not a kernfit model file: its %s is of another kind", manifestName)
	case m.Version > FormatVersion:
		return nil, data.Invalid("the model file has format version %d, and this kernfit reads version %d; use a newer kernfit", m.Version, FormatVersion)
	case err != nil:
		return nil, damaged(err)
	case len(bytes.TrimSpace(text[parser.InputOffset():])) > 0:
		return nil, damaged(errors.New("there is more text after its manifest"))
	case m.Version != FormatVersion || m.Model == nil:
		return nil, damaged(errors.New("its manifest lacks the version or the model"))
	}
	return m.Model, nil
}
