package serve

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"
)

// Path is where an agent answers.
const Path = "/acp"

// Serve answers at Path on listener until ctx ends, and returns once every agent has stopped.
func Serve(ctx context.Context, listener net.Listener, options Options) error {
	handler := NewHandler(options)
	defer handler.Close()
	routes := http.NewServeMux()
	routes.Handle(Path, handler)
	routes.Handle(Path+"/{$}", handler)
	routes.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		Refuse(w, http.StatusNotFound, "The agent is at "+Path+".")
	})
	server := &http.Server{
		Handler:        routes,
		ReadTimeout:    10 * time.Second, // for the handshake: an upgrade clears it
		MaxHeaderBytes: 64 << 10,
		ErrorLog:       slog.NewLogLogger(handler.options.Log.Handler(), slog.LevelWarn),
	}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.Serve(listener); err != http.ErrServerClosed {
		return fmt.Errorf("accept connections: %w", err)
	}
	return nil
}
