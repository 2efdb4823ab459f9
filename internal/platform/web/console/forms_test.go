package console_test

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ghosty/ghosty/internal/platform/infra/store/storetest"
	"github.com/ghosty/ghosty/internal/platform/web/console"
)

// oneConnection is a listener in memory, so that its deadlines follow a test's own clock.
type oneConnection chan net.Conn

func (l oneConnection) Accept() (net.Conn, error) {
	if conn, open := <-l; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}
func (l oneConnection) Close() error   { return nil }
func (l oneConnection) Addr() net.Addr { return &net.TCPAddr{} }

func TestAFormThatIsNeverFinishedIsRefusedAfterAMinute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		browser, server := net.Pipe()
		defer browser.Close()
		listener := make(oneConnection, 1)
		listener <- server
		close(listener)
		go http.Serve(listener, console.New(console.Deps{}))

		began := time.Now()
		browser.SetDeadline(began.Add(time.Hour))
		io.WriteString(browser, "POST /sign-in HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/x-www-form-urlencoded\r\nContent-Length: 100\r\n\r\nemail=")
		time.Sleep(40 * time.Second)
		io.WriteString(browser, "owner") // More of it buys no more time.

		response, err := http.ReadResponse(bufio.NewReader(browser), nil)
		storetest.Check(t, err)
		page, err := io.ReadAll(response.Body)
		storetest.Check(t, err)
		if waited := time.Since(began); waited != time.Minute || !response.Close || !strings.Contains(string(page), "broke off") {
			t.Errorf("after %v, %s with the headers %v:\n%s", waited, response.Status, response.Header, page)
		}
	})
}
