package blocks

import (
	"bufio"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/ghosty/ghosty/internal/platform/infra/durable"
)

// Restore fills an empty folder with a version, durably.
func Restore(ctx context.Context, archive string, version int64, folder string) error {
	err := restore(ctx, archive, version, folder)
	if isDamage(err) || errors.Is(err, sql.ErrNoRows) {
		return ErrLost
	}
	return err
}

func restore(ctx context.Context, archive string, version int64, folder string) error {
	db, err := open(ctx, archive)
	if err != nil {
		return err
	}
	defer db.Close()
	if err := db.QueryRow("SELECT version FROM versions WHERE version = ?", version).Scan(&version); err != nil {
		return err
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(16*fileBlock))
	if err != nil {
		return err
	}
	defer decoder.Close()

	// A folder sorts before what is in it, and a file's attributes before its content.
	rows, err := db.QueryContext(ctx, `
		SELECT f.path, c.number, c.data FROM files f CROSS JOIN changes c ON c.file = f.id
		WHERE c.version = (SELECT max(version) FROM changes WHERE file = c.file AND number = c.number AND version <= ?)
		ORDER BY f.path, c.number`, version)
	var name, packed, block []byte
	var number int64
	out := &writer{root: root, folders: []string{"."}, buffer: bufio.NewWriterSize(nil, 1<<20)}
	defer out.finishFile()
	err = eachRow(rows, err, []any{&name, &number, &packed}, func() (err error) {
		if packed == nil {
			return nil
		}
		if block, err = decoder.DecodeAll(packed, block[:0]); err != nil {
			return ErrLost
		}
		return out.add(string(name), number, block)
	})
	if err != nil {
		return err
	}
	err = out.finishFile()
	for _, name := range out.folders {
		err = errors.Join(err, durable.SyncDir(filepath.Join(folder, name)))
	}
	return err
}

// writer makes files from their blocks.
type writer struct {
	root    *os.Root
	folders []string
	// name is the entry under way, and next the block that it must get next.
	name string
	next int64
	attributes
	file   *os.File
	buffer *bufio.Writer
}

func (w *writer) add(name string, number int64, block []byte) (err error) {
	if number == attributesBlock {
		return w.begin(name, block)
	}
	if name != w.name || number != w.next {
		return ErrLost
	}
	if w.next++; w.Mode&fs.ModeSymlink != 0 {
		return w.root.Symlink(string(block), name)
	}
	_, err = w.buffer.Write(block)
	return err
}

func (w *writer) begin(name string, described []byte) (err error) {
	if err := w.finishFile(); err != nil {
		return err
	}
	w.name, w.next, w.attributes = name, 0, attributes{}
	switch err = json.Unmarshal(described, &w.attributes); {
	case err != nil:
	case w.Mode.IsDir():
		w.folders = append(w.folders, name)
		err = w.root.Mkdir(name, w.Mode.Perm()|0o700)
	case w.Mode.IsRegular():
		w.file, err = w.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		w.buffer.Reset(w.file)
	}
	return err
}

func (w *writer) finishFile() error {
	if w.file == nil {
		return nil
	}
	defer func() { w.file = nil }()
	var modified time.Time // The zero time leaves it as it is.
	if w.Modified != 0 {
		modified = time.Unix(0, w.Modified)
	}
	return errors.Join(w.buffer.Flush(), w.root.Chtimes(w.name, modified, modified), w.file.Chmod(w.Mode.Perm()), w.file.Sync(), w.file.Close())
}
