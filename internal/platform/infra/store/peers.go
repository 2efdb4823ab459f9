package store

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jmoiron/sqlx"
)

const (
	channel    = "ghosty"
	sendNotice = `SELECT pg_notify('` + channel + `', $1)`

	beatEvery = 250 * time.Millisecond
	// longestSilence is how long a server may send nothing before the others take it for dead.
	longestSilence = 700 * time.Millisecond
	// peerTimeout is how long PostgreSQL has to take a notice or a heartbeat.
	peerTimeout    = time.Second
	connectTimeout = 10 * time.Second

	// No subscriber gets these. They say that the sender is alive, and that it has failed to send a notice.
	topicAlive Topic = "alive"
	topicLost  Topic = "lost"
)

// peers carries notices between the servers of one PostgreSQL database, each as "SENDER TOPIC KEY".
//
// A notice is sent after its change has committed, and PostgreSQL keeps none for later. So each server also sends
// a heartbeat, and every cache reloads whenever a notice may have been lost:
//   - this server's listening connection broke, or took no heartbeat;
//   - another server went silent, perhaps between a commit and its notice;
//   - another server's heartbeat says that it failed to send one.
type peers struct {
	local  *notifier
	config *pgx.ConnConfig
	pool   *sqlx.DB
	self   string
	// lost is set from a failure to send until a heartbeat has told of it.
	lost atomic.Bool

	cancel context.CancelFunc
	// working counts the listener and its deliveries, which run apart so that a slow one holds up no other.
	working sync.WaitGroup
}

func (n *notifier) listen(ctx context.Context, config *pgx.ConnConfig, pool *sqlx.DB) error {
	p := &peers{local: n, config: config, pool: pool, self: NewID("store")}
	conn, err := p.connect(ctx)
	if err != nil {
		return fmt.Errorf("listen for other servers: %w", err)
	}
	ctx, p.cancel = context.WithCancel(context.WithoutCancel(ctx))
	p.working.Go(func() {
		for ; conn != nil; conn = p.reconnect(ctx) {
			if err := p.attend(ctx, conn); ctx.Err() == nil {
				slog.Warn("lost the connection that hears other servers", "error", err)
			}
		}
	})
	n.peers = p
	return nil
}

func (n *notifier) stopListening() {
	if n.peers != nil {
		n.peers.cancel()
		n.peers.working.Wait()
	}
}

func (p *peers) notice(topic Topic, key string) string {
	return p.self + " " + string(topic) + " " + key
}

func (p *peers) send(topic Topic, key string) {
	ctx, cancel := context.WithTimeout(context.Background(), peerTimeout)
	defer cancel()
	if _, err := p.pool.ExecContext(ctx, sendNotice, p.notice(topic, key)); err != nil {
		slog.Warn("notify other servers; they will reload everything", "topic", topic, "error", err)
		p.lost.Store(true)
	}
}

func (p *peers) connect(ctx context.Context) (*pgx.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	conn, err := pgx.ConnectConfig(ctx, p.config)
	if err != nil {
		return nil, err
	}
	if _, err := conn.Exec(ctx, "LISTEN "+channel); err != nil {
		conn.Close(ctx)
		return nil, err
	}
	return conn, nil
}

// reconnect returns nil once the store is closing. While only the listener is cut off, the caches reload at each
// attempt. While the whole database is, they stay as they are, so that apps go on serving.
func (p *peers) reconnect(ctx context.Context) *pgx.Conn {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(beatEvery):
		}
		if conn, err := p.connect(ctx); err == nil {
			p.working.Go(p.local.deliverAll)
			return conn
		}
		ping, cancel := context.WithTimeout(ctx, peerTimeout)
		if p.pool.PingContext(ping) == nil {
			p.local.deliverAll()
		}
		cancel()
	}
}

// attend sends heartbeats and receives notices, until the connection fails.
func (p *peers) attend(ctx context.Context, conn *pgx.Conn) error {
	defer conn.Close(ctx)
	heard := map[string]time.Time{}
	for {
		if err := p.beat(ctx, conn); err != nil {
			return err
		}
		if err := p.receive(ctx, conn, heard); err != nil {
			return err
		}
		known := len(heard)
		maps.DeleteFunc(heard, func(_ string, last time.Time) bool { return time.Since(last) > longestSilence })
		if len(heard) < known {
			p.working.Go(p.local.deliverAll)
		}
	}
}

func (p *peers) beat(ctx context.Context, conn *pgx.Conn) error {
	ctx, cancel := context.WithTimeout(ctx, peerTimeout)
	defer cancel()
	topic := topicAlive
	if p.lost.Swap(false) {
		topic = topicLost
	}
	_, err := conn.Exec(ctx, sendNotice, p.notice(topic, ""))
	if err != nil && topic == topicLost {
		p.lost.Store(true)
	}
	return err
}

// receive delivers notices until the next heartbeat is due, and notes when each sender was last heard.
func (p *peers) receive(ctx context.Context, conn *pgx.Conn, heard map[string]time.Time) error {
	untilBeat, cancel := context.WithTimeout(ctx, beatEvery)
	defer cancel()
	for {
		notice, err := conn.WaitForNotification(untilBeat)
		if err != nil && untilBeat.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			return err
		}
		sender, rest, _ := strings.Cut(notice.Payload, " ")
		topic, key, _ := strings.Cut(rest, " ")
		if sender == p.self {
			continue
		}
		heard[sender] = time.Now()
		switch topic := Topic(topic); topic {
		case topicAlive:
		case topicLost:
			p.working.Go(p.local.deliverAll)
		default:
			p.working.Go(func() { p.local.deliver(topic, key) })
		}
	}
}
