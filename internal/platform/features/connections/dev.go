package connections

import (
	"context"
	"net"
	"net/http"
	"strings"
	"sync"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/ops"
	"github.com/ghosty/ghosty/internal/wsconn"
)

// DevTunnel serves api.DevIntegrationsPath. A connection lasts only as long as its caller may work on the app.
func (s *Service) DevTunnel(tokens ops.Authenticator) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		app, name := api.AppRef{AppID: r.URL.Query().Get("app_id")}, r.URL.Query().Get("name")
		admit := func(ctx context.Context) (api.IntegrationList, error) {
			caller, err := tokens.Authenticate(ctx, strings.TrimPrefix(r.Header.Get("Authorization"), bearer))
			if err != nil {
				return api.IntegrationList{}, err
			}
			return ops.Invoke(ctx, s.Registry, caller, api.ListAppIntegrations, app)
		}
		ctx, stop := s.Registry.Watch(r.Context(), func(ctx context.Context) error {
			_, err := admit(ctx)
			return err
		})
		defer stop()
		asked, err := admit(ctx)
		if failure := ops.Public(ctx, "dev integrations", err); failure != nil {
			writeFailure(w, failure)
			return
		}
		client, err := wsconn.Accept(w, r)
		if err != nil {
			return
		}
		defer client.Close()
		defer context.AfterFunc(ctx, func() { client.Close() })()
		g := s.newGateway(store.EnvironmentKey{AppID: app.AppID})
		g.dev = true
		if name == "" {
			g.serve(newOneConnection(client))
		}
		for _, integration := range asked.Integrations {
			if integration.Name == name {
				g.serveSocket(ctx, client, name, integration.Kind)
			}
		}
	})
}

// oneConnection is a listener that accepts itself, and ends when that is closed.
type oneConnection struct {
	net.Conn
	waiting chan net.Conn
	end     func()
}

func newOneConnection(conn net.Conn) *oneConnection {
	l := &oneConnection{waiting: make(chan net.Conn, 1)}
	l.end = sync.OnceFunc(func() { close(l.waiting) })
	// An HTTP server interrupts its reads with deadlines, which a WebSocket does not survive.
	near, far := net.Pipe()
	l.Conn = near
	go wsconn.Join(far, conn)
	l.waiting <- l
	return l
}

func (l *oneConnection) Accept() (net.Conn, error) {
	if conn, open := <-l.waiting; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (l *oneConnection) Addr() net.Addr { return l.LocalAddr() }

func (l *oneConnection) Close() error {
	l.end()
	return l.Conn.Close()
}
