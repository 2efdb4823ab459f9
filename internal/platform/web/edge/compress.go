package edge

import (
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/ghosty/ghosty/internal/static"
)

// smallestCompressed is about what fits in one packet anyway.
const smallestCompressed = 1400

// mayCompress leaves out what another origin had the browser ask for. By the lengths of many compressed answers that
// echo its guesses, it could read a secret in them (BREACH).
func mayCompress(r *http.Request) bool {
	from := r.Header["Sec-Fetch-Site"]
	return static.AcceptsGzip(r) && r.Method != http.MethodHead && (len(from) == 0 || from[0] == "same-origin" || from[0] == "none")
}

// compressor compresses text that the app did not. Each write goes out whole, so no stream waits, and none holds memory.
type compressor struct {
	*request
	allowed bool
	// gzip is nil while the answer passes as it is.
	gzip *gzip.Writer
}

func (c *compressor) WriteHeader(status int) {
	if header := c.Header(); c.allowed && worthCompressing(status, header) {
		header.Set("Content-Encoding", "gzip")
		header["Vary"] = []string{strings.Join(append([]string{"Accept-Encoding"}, header["Vary"]...), ", ")}
		delete(header, "Content-Length")
		delete(header, "Accept-Ranges")
		c.gzip, _ = gzip.NewWriterLevel(c.request, gzip.StatelessCompression)
	}
	c.request.WriteHeader(status)
}

func worthCompressing(status int, header http.Header) bool {
	if length, err := strconv.Atoi(header.Get("Content-Length")); err == nil && length < smallestCompressed {
		return false
	}
	// Each of these is about the very bytes.
	for _, name := range []string{"Content-Encoding", "Content-Range", "Content-Digest", "Content-Md5", "Repr-Digest"} {
		if header[name] != nil {
			return false
		}
	}
	kind := header.Get("Content-Type")
	return status != http.StatusNoContent && status != http.StatusNotModified && static.Compresses(kind) &&
		!strings.HasPrefix(kind, "text/event-stream") && !strings.Contains(strings.Join(header["Cache-Control"], ","), "no-transform")
}

func (c *compressor) Write(part []byte) (int, error) {
	if c.gzip == nil || len(part) == 0 {
		return c.request.Write(part)
	}
	return c.gzip.Write(part)
}

func (c *compressor) ReadFrom(content io.Reader) (int64, error) {
	if c.gzip == nil {
		return c.request.ReadFrom(content)
	}
	return io.Copy(c.gzip, content)
}

// finish must not be called for an answer that was broken off.
func (c *compressor) finish() {
	if c.gzip != nil {
		c.gzip.Close()
	}
}
