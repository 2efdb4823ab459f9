package postgres

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"

	"github.com/klauspost/compress/zstd"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/features/data/task"
	"github.com/ghosty/ghosty/internal/platform/infra/runner"
)

// Recover fills an account that was just created, and never used, with a database of the same app as it was at a point.
func (c *Cluster) Recover(ctx context.Context, account Account, ref string) error {
	if !c.KeepsHistory() {
		return api.Errorf(api.CodeSnapshotFailed, "That snapshot is from when the server ran PostgreSQL itself, and another cluster cannot load it.").
			Then("Ask the server's administrator to download it from a server that has no --app-postgres-url.")
	}
	h, err := c.readChain(ctx, account.AppID, ref)
	if err != nil {
		return fmt.Errorf("list history: %w", err)
	}
	at := slices.IndexFunc(h.points, func(p point) bool { return h.ref(p) == ref })
	if at < 0 {
		return fmt.Errorf("find %s in history: %w", ref, fs.ErrNotExist)
	}
	h.points = h.points[:at+1]
	if err := c.unpack(ctx, account, h); err != nil {
		return fmt.Errorf("unpack history: %w", err)
	}
	return c.Start(ctx, account) // It recovers as it starts.
}

func (c *Cluster) unpack(ctx context.Context, account Account, h chain) error {
	files, err := c.options.Runner.OpenVolume(ctx, account.AppID, HistoryVolume)
	if err != nil {
		return err
	}
	defer files.Close()
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
	if err != nil {
		return err
	}
	defer decoder.Close()
	return c.fill(ctx, account, func(yield func(runner.Entry, error) bool) {
		u := unpacker{files: files, decoder: decoder, yield: yield}
		err := u.put(runner.Entry{Path: task.ClusterNew, Deleted: true})
		if err == nil {
			err = u.base(h)
		}
		if err == nil {
			err = u.wal(h)
		}
		if err != nil && !errors.Is(err, errUnwanted) {
			yield(runner.Entry{}, err)
		}
	})
}

// errUnwanted ends an unpacking whose writer has failed, and has its own error.
var errUnwanted = errors.New("no more entries are wanted")

// unpacker turns a chain into the entries of a cluster's volume.
type unpacker struct {
	files   fs.FS
	decoder *zstd.Decoder
	yield   func(runner.Entry, error) bool
}

func (u unpacker) put(entry runner.Entry) error {
	if !u.yield(entry, nil) {
		return errUnwanted
	}
	return nil
}

// decode lets use read one file from the decoder, and then reads on to its checksum.
func (u unpacker) decode(name string, use func() error) error {
	file, err := u.files.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	if err = u.decoder.Reset(file); err == nil {
		err = use()
	}
	if err != nil {
		return fmt.Errorf("read %s: %w", name, err)
	}
	if more, err := io.Copy(io.Discard, u.decoder); more > 0 || err != nil {
		return errors.Join(fmt.Errorf("%s is damaged, or the file before it is missing", name), err)
	}
	return nil
}

func (u unpacker) base(h chain) error {
	return u.decode(path.Join(h.folder, baseFile), func() error {
		archive := tar.NewReader(u.decoder)
		for {
			header, err := archive.Next()
			if errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
			entry := runner.Entry{Path: header.Name, Mode: 0o644, Content: archive}
			if header.Typeflag == tar.TypeDir {
				entry.Mode = fs.ModeDir
			}
			if err := u.put(entry); err != nil {
				return err
			}
		}
	})
}

// wal joins the chain's files into segments. The last is filled up with zeros, at which recovery ends.
func (u unpacker) wal(h chain) error {
	segment, at := make([]byte, segmentSize), h.first
	flush := func(lsn uint64) error {
		defer clear(segment)
		return u.put(runner.Entry{Path: segmentPath(lsn), Mode: 0o644, Content: bytes.NewReader(segment)})
	}
	for _, p := range h.points {
		err := u.decode(h.ref(p), func() error {
			for at < p.lsn {
				offset := at % segmentSize
				length := min(p.lsn-at, segmentSize-offset)
				if _, err := io.ReadFull(u.decoder, segment[offset:offset+length]); err != nil {
					return err
				}
				if at += length; at%segmentSize == 0 {
					if err := flush(at - 1); err != nil {
						return err
					}
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return flush(at)
}
