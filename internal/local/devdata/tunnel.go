package devdata

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"

	"github.com/coder/websocket"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/client"
	"github.com/ghosty/ghosty/internal/migrate"
)

// Postgres puts the caller's dev database on the platform behind a loopback port with a new password, until ctx ends.
func Postgres(ctx context.Context, c *client.Client, appID string) (migrate.Database, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return migrate.Database{}, fmt.Errorf("listen for the dev database: %w", err)
	}
	context.AfterFunc(ctx, func() { listener.Close() })
	password := rand.Text()
	go func() {
		for {
			local, err := listener.Accept()
			if err != nil {
				return
			}
			go carry(ctx, c, appID, password, local)
		}
	}()
	return migrate.PostgresAt(listener.Addr().String(), password), nil
}

// carry joins one local connection to a WebSocket of its own. If there is none to be had, the client sees it close.
func carry(ctx context.Context, c *client.Client, appID, password string, local net.Conn) {
	defer local.Close()
	opening := admit(local, password)
	if opening == nil {
		return
	}
	greeting, err := opening.Encode(nil)
	if err != nil {
		return
	}
	socket, _, err := websocket.Dial(ctx, c.Server+api.DevDatabasePath+"?app_id="+url.QueryEscape(appID), &websocket.DialOptions{
		HTTPClient: client.HTTP(), HTTPHeader: http.Header{"Authorization": {"Bearer " + c.Token}},
	})
	if err != nil {
		return
	}
	remote := websocket.NetConn(ctx, socket, websocket.MessageBinary)
	defer remote.Close()
	go func() {
		io.Copy(local, remote)
		local.Close()
	}()
	io.Copy(remote, io.MultiReader(bytes.NewReader(greeting), local))
}
