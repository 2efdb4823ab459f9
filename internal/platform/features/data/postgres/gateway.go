package postgres

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/ghosty/ghosty/internal/platform/infra/runner"
)

const (
	greetingTime = 30 * time.Second
	// goodbyeTime is how long the cluster has to end a session whose client has gone, before its query is cancelled.
	goodbyeTime = 100 * time.Millisecond
)

// Accept serves an account's connections until the listener closes.
func (c *Cluster) Accept(listener net.Listener, account Account) {
	// More than the role's own limit, so that PostgreSQL is the one to explain that.
	runner.Accept(listener, 2*maxConnections, func(conn net.Conn) { c.Serve(c.ctx, conn, account) })
}

// Serve connects a PostgreSQL client to an account, until either side or the context ends. It closes the client.
func (c *Cluster) Serve(ctx context.Context, client net.Conn, account Account) {
	defer client.Close()
	defer context.AfterFunc(ctx, func() { client.Close() })()
	greeter := pgproto3.NewBackend(client, client)
	settings, ok := c.hearGreeting(ctx, greeter, client)
	if !ok {
		return
	}
	server, err := c.takeConnection(ctx, account, settings)
	if err != nil {
		greeter.Send(explain(ctx, err))
		greeter.Flush()
		return
	}
	defer server.Conn.Close()

	greeter.Send(&pgproto3.AuthenticationOk{})
	for name, value := range server.ParameterStatuses {
		greeter.Send(&pgproto3.ParameterStatus{Name: name, Value: value})
	}
	greeter.Send(&pgproto3.BackendKeyData{ProcessID: server.PID, SecretKey: server.SecretKey})
	greeter.Send(&pgproto3.ReadyForQuery{TxStatus: server.TxStatus})
	if greeter.Flush() != nil {
		return
	}

	answered := make(chan struct{})
	go func() {
		defer close(answered)
		io.Copy(client, server.Conn)
		client.Close()
	}()
	io.Copy(server.Conn, client)
	select {
	case <-answered:
	case <-time.After(goodbyeTime):
		// PostgreSQL would see a killed app's query through, however much it writes and whatever it locks.
		c.cancelQuery(c.ctx, &pgproto3.CancelRequest{ProcessID: server.PID, SecretKey: server.SecretKey})
	}
	server.Conn.Close()
	<-answered
}

// hearGreeting returns the settings that a client asks for, or false if it wants no session.
func (c *Cluster) hearGreeting(ctx context.Context, greeter *pgproto3.Backend, client net.Conn) (map[string]string, bool) {
	defer time.AfterFunc(greetingTime, func() { client.Close() }).Stop()
	for {
		message, err := greeter.ReceiveStartupMessage()
		if err != nil {
			return nil, false
		}
		switch message := message.(type) {
		case *pgproto3.StartupMessage:
			if message.ProtocolVersion != pgproto3.ProtocolVersion30 {
				greeter.Send(&pgproto3.NegotiateProtocolVersion{NewestMinorProtocol: pgproto3.ProtocolVersion30})
			}
			for _, ours := range []string{"user", "database", "replication"} {
				delete(message.Parameters, ours)
			}
			return message.Parameters, true
		case *pgproto3.CancelRequest:
			c.cancelQuery(ctx, message)
			return nil, false
		default:
			// It asks for encryption, which a connection that never leaves the sandbox does without.
			if _, err := client.Write([]byte("N")); err != nil {
				return nil, false
			}
		}
	}
}

// cancelQuery passes a request on. Only the session that it is about knows its key.
func (c *Cluster) cancelQuery(ctx context.Context, request *pgproto3.CancelRequest) {
	config, err := c.admin()
	if err != nil {
		return
	}
	network, address := pgconn.NetworkAddress(config.Host, config.Port)
	conn, err := config.DialFunc(ctx, network, address)
	if err != nil {
		return
	}
	defer conn.Close()
	conn.SetDeadline(time.Now().Add(greetingTime))
	packet, _ := request.Encode(nil)
	conn.Write(packet)
	io.Copy(io.Discard, conn) // The server hangs up once it has acted.
}

func (c *Cluster) takeConnection(ctx context.Context, account Account, settings map[string]string) (*pgconn.HijackedConn, error) {
	ctx, cancel := context.WithTimeout(ctx, startTime)
	defer cancel()
	conn, err := c.connect(ctx, account, settings)
	if err != nil {
		return nil, err
	}
	if err := conn.SyncConn(ctx); err != nil {
		conn.Close(ctx)
		return nil, err
	}
	return conn.Hijack()
}

// explain passes on the cluster's own refusal. Any other error could name the operator's hosts, and goes only to the log.
func explain(ctx context.Context, err error) *pgproto3.ErrorResponse {
	response := &pgproto3.ErrorResponse{Severity: "FATAL", SeverityUnlocalized: "FATAL"}
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		response.Code, response.Message = failure.Code, failure.Message
		return response
	}
	if ctx.Err() == nil {
		slog.Error("connect to an app's database", "error", err)
	}
	response.Code, response.Message = "08006", "the platform's PostgreSQL is not available: the server's log says why"
	return response
}
