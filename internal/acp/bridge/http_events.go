package bridge

import (
	"bytes"
	"io"

	"github.com/ghosty/ghosty/internal/acp/wire"
)

// readEvents passes the data of each whole server-sent event to take, which may keep it, until the stream ends.
func readEvents(stream io.Reader, take func(data []byte)) error {
	lines := wire.NewFieldReader(stream, len("data: "))
	var data []byte
	for {
		line, err := lines.Next()
		if err != nil {
			return err
		}
		if value, found := bytes.CutPrefix(line, []byte("data:")); found {
			if data != nil {
				data = append(data, '\n')
			}
			data = append(data, bytes.TrimPrefix(value, []byte(" "))...)
		}
		if len(data) > wire.MaxMessage {
			return wire.ErrTooLarge
		}
		if len(line) == 0 && data != nil {
			take(data)
			data = nil
		}
	}
}
