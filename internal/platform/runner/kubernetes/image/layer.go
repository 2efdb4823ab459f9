package image

import (
	"bufio"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"os"
	"sync"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"
	lru "github.com/hashicorp/golang-lru/v2"
)

// ProgramPath is where an image has this program.
const ProgramPath = "/.ghosty/bin/ghosty"

// Layer is the recipe of one layer of an image. Nothing is kept of its content: Fill runs once to learn its digest,
// and again only if the registry lacks it.
type Layer struct {
	// Key, unless empty, promises that layers with this key have the same content.
	Key  string
	Fill func(*Archive) error
}

// Program is the layer that holds the running program.
func Program() Layer {
	return Layer{Key: "program", Fill: func(archive *Archive) error {
		// Unlike its path, this still leads to the running program after an upgrade.
		program, err := os.Open("/proc/self/exe")
		if err != nil {
			return err
		}
		defer program.Close()
		info, err := program.Stat()
		if err != nil {
			return err
		}
		return archive.File(ProgramPath, 0o755, info.Size(), program)
	}}
}

type measures struct {
	digest, diffID v1.Hash
	size           int64
}

var measured = sync.OnceValue(func() *lru.Cache[string, measures] {
	cache, _ := lru.New[string, measures](50_000)
	return cache
})

func (l Layer) measure() (measures, error) {
	if known, ok := measured().Get(l.Key); ok {
		return known, nil
	}
	plain := sha256.New()
	content := l.open(plain)
	defer content.Close()
	digest, size, err := v1.SHA256(content)
	if err != nil {
		return measures{}, err
	}
	found := measures{digest: digest, diffID: sum(plain), size: size}
	if l.Key != "" {
		measured().Add(l.Key, found)
	}
	return found, nil
}

func sum(h hash.Hash) v1.Hash {
	return v1.Hash{Algorithm: "sha256", Hex: hex.EncodeToString(h.Sum(nil))}
}

// open returns the compressed archive, and copies it to plain as it was before.
func (l Layer) open(plain io.Writer) io.ReadCloser {
	reader, writer := io.Pipe()
	go func() {
		buffered := bufio.NewWriterSize(writer, 64<<10)
		compressor, _ := gzip.NewWriterLevel(buffered, gzip.BestSpeed)
		err := WriteArchive(io.MultiWriter(compressor, plain), l.Fill)
		writer.CloseWithError(errors.Join(err, compressor.Close(), buffered.Flush()))
	}()
	return reader
}

// blob is a layer as the registry's client wants it.
type blob struct {
	Layer
	measures
	mediaType types.MediaType
}

func (b blob) Digest() (v1.Hash, error)            { return b.digest, nil }
func (b blob) DiffID() (v1.Hash, error)            { return b.diffID, nil }
func (b blob) Size() (int64, error)                { return b.size, nil }
func (b blob) MediaType() (types.MediaType, error) { return b.mediaType, nil }
func (b blob) Compressed() (io.ReadCloser, error)  { return b.open(io.Discard), nil }
