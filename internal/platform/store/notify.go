package store

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jmoiron/sqlx"
)

// Topic is a kind of change that caches reload on. A notice carries a key, and the empty key means "anything".
type Topic string

const (
	// TopicAccess is any change to who may do what: a sign-in ended, a role, a collaborator, a viewer. It has no key.
	TopicAccess Topic = "access"
	// TopicApp is a change to what an app serves or who may open it. The key is the app's id.
	TopicApp Topic = "app"
	// TopicDeploy is a change to the status of a deploy. The key is its app's id.
	TopicDeploy Topic = "deploy"
	// TopicPause is the end of work for which a site was stopped, such as replacing its data. The key is its host.
	TopicPause Topic = "pause"
)

const channel = "ghosty"

// notifier tells subscribers of changes, on this server at once and on the others through PostgreSQL.
type notifier struct {
	mu          sync.Mutex
	subscribers map[Topic][]func(key string)

	// These are set on PostgreSQL only.
	peers  *sqlx.DB
	sender string
	stop   func()
}

// Subscribe calls changed for every later notice on a topic, for the life of the store.
func (n *notifier) Subscribe(topic Topic, changed func(key string)) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.subscribers == nil {
		n.subscribers = map[Topic][]func(string){}
	}
	n.subscribers[topic] = append(n.subscribers[topic], changed)
}

// Notify announces a committed change. This server's subscribers have run when it returns.
func (n *notifier) Notify(topic Topic, key string) {
	n.deliver(topic, key)
	if n.peers == nil {
		return
	}
	if _, err := n.peers.Exec(`SELECT pg_notify($1, $2)`, channel, n.sender+" "+string(topic)+" "+key); err != nil {
		slog.Error("notify other servers", "topic", topic, "error", err)
	}
}

func (n *notifier) deliver(topic Topic, key string) {
	n.mu.Lock()
	subscribers := n.subscribers[topic]
	n.mu.Unlock()
	for _, changed := range subscribers {
		changed(key)
	}
}

func (n *notifier) listen(ctx context.Context, config *pgx.ConnConfig, peers *sqlx.DB) error {
	conn, err := connectListener(ctx, config)
	if err != nil {
		return fmt.Errorf("listen for other servers: %w", err)
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var listening sync.WaitGroup
	n.peers, n.sender = peers, NewID("store")
	n.stop = func() { cancel(); listening.Wait() }
	listening.Go(func() {
		for conn != nil {
			n.receive(ctx, conn)
			conn = n.reconnect(ctx, config)
		}
	})
	return nil
}

func (n *notifier) receive(ctx context.Context, conn *pgx.Conn) {
	defer conn.Close(ctx)
	for {
		notice, err := conn.WaitForNotification(ctx)
		if err != nil {
			return
		}
		if parts := strings.SplitN(notice.Payload, " ", 3); len(parts) == 3 && parts[0] != n.sender {
			n.deliver(Topic(parts[1]), parts[2])
		}
	}
}

// reconnect returns nil once the store is closing. Notices may have been missed, so every cache reloads.
func (n *notifier) reconnect(ctx context.Context, config *pgx.ConnConfig) *pgx.Conn {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(500 * time.Millisecond):
		}
		if conn, err := connectListener(ctx, config); err == nil {
			n.mu.Lock()
			topics := slices.Collect(maps.Keys(n.subscribers))
			n.mu.Unlock()
			for _, topic := range topics {
				n.deliver(topic, "")
			}
			return conn
		}
	}
}

func connectListener(ctx context.Context, config *pgx.ConnConfig) (*pgx.Conn, error) {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	if _, err := conn.Exec(ctx, "LISTEN "+channel); err != nil {
		conn.Close(ctx)
		return nil, err
	}
	return conn, nil
}

func (n *notifier) stopListening() {
	if n.stop != nil {
		n.stop()
	}
}
