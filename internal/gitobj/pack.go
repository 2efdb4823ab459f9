package gitobj

import (
	"bufio"
	"compress/zlib"
	"crypto/sha1"
	"encoding/binary"
	"io"

	"github.com/go-git/go-git/v5/plumbing"
)

// Object is an object to send. It is read when its turn comes, so a pack holds one at a time in memory.
type Object func() (plumbing.ObjectType, []byte, error)

// Literal is an object that is already in memory.
func Literal(kind plumbing.ObjectType, data []byte) Object {
	return func() (plumbing.ObjectType, []byte, error) { return kind, data, nil }
}

// WritePack writes a git pack without deltas.
func WritePack(w io.Writer, objects []Object) error {
	sum := sha1.New()
	out := bufio.NewWriterSize(io.MultiWriter(w, sum), 64<<10) // It keeps its first error for Flush.
	out.Write(binary.BigEndian.AppendUint32([]byte("PACK\x00\x00\x00\x02"), uint32(len(objects))))
	deflate, _ := zlib.NewWriterLevel(out, zlib.BestSpeed)
	for _, read := range objects {
		kind, data, err := read()
		if err != nil {
			return err
		}
		// The first byte holds the type and four bits of the size. The rest of the size follows as a varint.
		first, rest := byte(kind)<<4|byte(len(data)&0x0f), uint64(len(data)>>4)
		if rest == 0 {
			out.WriteByte(first)
		} else {
			out.Write(binary.AppendUvarint([]byte{first | 0x80}, rest))
		}
		deflate.Reset(out)
		deflate.Write(data)
		if err := deflate.Close(); err != nil {
			return err
		}
	}
	if err := out.Flush(); err != nil {
		return err
	}
	_, err := w.Write(sum.Sum(nil))
	return err
}
