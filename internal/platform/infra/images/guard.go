package images

import (
	"io"
	"iter"

	"github.com/ghosty/ghosty/internal/platform/infra/runner"
)

// The disk is checked each time that checkEvery bytes have been written. An entry takes a block before it has content.
const checkEvery, entryBytes = 4 << 20, 4 << 10

// Guard returns entries that fail once the disk has no more room for them. It counts what is written, and not what was
// read: a sparse file in an archive, or a copy of many hard links, is far larger than its source.
func (p *Puller) Guard(entries iter.Seq2[runner.Entry, error]) iter.Seq2[runner.Entry, error] {
	return func(yield func(runner.Entry, error) bool) {
		g := &guarded{check: p.CheckDisk}
		for entry, err := range entries {
			if err == nil {
				err = g.count(entryBytes)
			}
			if entry.Content != nil {
				g.content, entry.Content = entry.Content, g
			}
			if !yield(entry, err) {
				return
			}
		}
	}
}

// guarded reads the current entry's content.
type guarded struct {
	content   io.Reader
	check     func() error
	unchecked int
}

func (g *guarded) count(bytes int) error {
	if g.unchecked += bytes; g.unchecked < checkEvery {
		return nil
	}
	g.unchecked = 0
	return g.check()
}

func (g *guarded) Read(buffer []byte) (int, error) {
	n, err := g.content.Read(buffer)
	if full := g.count(n); full != nil {
		return n, full
	}
	return n, err
}
