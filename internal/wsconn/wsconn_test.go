package wsconn

import (
	"bytes"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestBytesComeBackWholeFromAServerThatAlsoSpeaksHTTP2(t *testing.T) {
	sent := make([]byte, 1<<20)
	rand.NewChaCha8([32]byte{}).Read(sent)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if conn, err := Accept(w, r); err == nil {
			defer conn.Close()
			io.CopyN(conn, conn, int64(len(sent)))
		}
	}))
	server.EnableHTTP2 = true
	server.StartTLS()
	defer server.Close()

	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL, nil)
	conn, _, err := Dial(server.Client().Transport.(*http.Transport), request)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	go conn.Write(sent)
	if got, err := io.ReadAll(conn); err != nil || !bytes.Equal(got, sent) {
		t.Errorf("%d of %d bytes came back, then %v", len(got), len(sent), err)
	}
}
