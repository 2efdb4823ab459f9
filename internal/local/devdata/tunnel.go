package devdata

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/client"
	"github.com/ghosty/ghosty/internal/migrate"
	"github.com/ghosty/ghosty/internal/wsconn"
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
			go relay(ctx, c, appID, password, local)
		}
	}()
	return migrate.PostgresAt(listener.Addr().String(), password), nil
}

// relay joins one local connection to a WebSocket of its own.
func relay(ctx context.Context, c *client.Client, appID, password string, local net.Conn) {
	defer local.Close()
	defer context.AfterFunc(ctx, func() { local.Close() })()
	opening := authenticate(local, password)
	if opening == nil {
		return
	}
	greeting, err := opening.Encode(nil)
	if err != nil {
		return
	}
	remote, err := Dial(ctx, c, api.DevDatabasePath+"?app_id="+url.QueryEscape(appID))
	if err != nil {
		reject(local, cannotConnect, fmt.Sprintf("the dev database at %s cannot be reached: %v", c.Server, err))
		return
	}
	defer remote.Close()
	go func() {
		io.Copy(local, remote)
		local.Close()
	}()
	io.Copy(remote, io.MultiReader(bytes.NewReader(greeting), local))
}

// Dial opens a tunnel at a path of the server.
func Dial(ctx context.Context, c *client.Client, path string) (net.Conn, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.Server+path, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+c.Token)
	remote, response, err := wsconn.Dial(client.HTTP().Transport.(*http.Transport), request)
	if err == nil || response == nil {
		return remote, err
	}
	var refusal api.Error
	if json.NewDecoder(response.Body).Decode(&refusal) != nil || refusal.Code == "" {
		return nil, fmt.Errorf("the answer was HTTP %d: check that any proxy on the way passes WebSockets", response.StatusCode)
	}
	return nil, errors.New(refusal.Message + " " + refusal.Next)
}
