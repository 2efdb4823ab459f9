package console

import (
	"io"
	"mime"
	"net/http"

	"github.com/ghosty/ghosty/api"
)

// download answers with a file to save. Whatever it holds, a browser never shows it as a page of the console.
func download[In any](v *visit, op api.Op[In, api.Download], in In, name string) error {
	file, err := ask(v, op, in)
	if err != nil {
		return err
	}
	defer file.Body.Close()
	v.w.Header().Set("Content-Type", "application/octet-stream")
	v.w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	if _, err := io.Copy(v.w, file.Body); err != nil {
		panic(http.ErrAbortHandler) // Break the connection, or half a file would pass for a whole one.
	}
	return nil
}
