package locks

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
)

// ErrLost ends the context of a lock that went with its connection, and could not be taken back.
var ErrLost = errors.New("lost a lock, with the connection to PostgreSQL")

const (
	pollEvery = 200 * time.Millisecond
	// timeout is how long PostgreSQL has to answer. It is well below the 25 seconds after which keepAlive has
	// PostgreSQL release the locks of a server that has gone silent, so that server gives them up first.
	timeout   = 8 * time.Second
	keepAlive = `SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3; SET tcp_user_timeout = 25000`
	// settleTime is how long a server that has reconnected takes no new lock, so that the others can take theirs back.
	settleTime = time.Second
)

// session holds all of a server's advisory locks on one connection, so it only ever tries for one and never blocks.
// The nil session grants everything.
type session struct {
	url  string
	stop context.CancelFunc

	mu       sync.Mutex
	conn     *pgx.Conn
	holdings map[key]*holding
	// answered is when the connection last worked, and settled when new locks may be taken on it.
	answered, settled time.Time
}

type holding struct {
	// conn is the connection that has the lock.
	conn *pgx.Conn
	lost context.CancelCauseFunc
}

// Connect returns a set shared by all who connect to the same database. Close it last.
func Connect(url string) (*Set, error) {
	s := &session{url: url, holdings: map[key]*holding{}}
	if err := s.check(); err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	s.stop = stop
	go func() {
		for sleep(ctx) == nil {
			s.mu.Lock()
			if ctx.Err() == nil && s.check() != nil && time.Since(s.answered) > timeout {
				for _, h := range s.holdings {
					h.lost(ErrLost)
				}
			}
			s.mu.Unlock()
		}
	}()
	return &Set{shared: s}, nil
}

// Close gives up the locks of a set from Connect.
func (s *Set) Close() error {
	s.shared.stop()
	s.shared.mu.Lock()
	defer s.shared.mu.Unlock()
	// Closing alone would return before PostgreSQL has released them.
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	s.shared.conn.Exec(ctx, `SELECT pg_advisory_unlock_all()`)
	return s.shared.conn.Close(ctx)
}

// check makes sure of the connection, and takes back on a new one what the last one held.
func (s *session) check() error {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	if s.conn == nil || s.conn.Ping(ctx) != nil {
		conn, err := pgx.Connect(ctx, s.url)
		if err != nil {
			return fmt.Errorf("connect for locks: %w", err)
		}
		if s.conn != nil {
			s.conn.Close(ctx)
			s.settled = time.Now().Add(settleTime)
		}
		s.conn = conn
		if _, err := conn.Exec(ctx, keepAlive); err != nil {
			return errors.Join(err, conn.Close(ctx))
		}
	}
	for k, h := range s.holdings {
		if h.conn != s.conn {
			if taken, _ := ask[bool](s, `SELECT pg_try_advisory_lock($1)`, k); taken {
				h.conn = s.conn
			} else {
				h.lost(ErrLost)
			}
		}
	}
	s.answered = time.Now()
	return nil
}

// ask runs a query about a key, whose id is 48 bits of the name's hash and then the number.
// It takes no caller's context, whose end would close the connection and release every lock.
func ask[T any](s *session, query string, k key) (answer T, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	sum := sha256.Sum256([]byte(k.name))
	if err := s.conn.QueryRow(ctx, query, int64(binary.BigEndian.Uint64(sum[:]))&^0xffff|int64(k.number)).Scan(&answer); err != nil {
		s.conn.Close(ctx) // Whether the query took effect is unknown.
		return answer, fmt.Errorf("lock among servers: %w", err)
	}
	return answer, nil
}

// enter takes the mutex, for a query about locks that this server does not hold.
func (s *session) enter() error {
	s.mu.Lock()
	err := s.check()
	time.Sleep(time.Until(s.settled))
	return err
}

func (s *session) try(k key, lost context.CancelCauseFunc) (taken bool, err error) {
	if s == nil {
		return true, nil
	}
	defer s.mu.Unlock()
	if err := s.enter(); err != nil {
		return false, err
	}
	if taken, err = ask[bool](s, `SELECT pg_try_advisory_lock($1)`, k); taken {
		s.holdings[k] = &holding{s.conn, lost}
	}
	return taken, err
}

func (s *session) wait(ctx context.Context, k key, lost context.CancelCauseFunc) error {
	for {
		if taken, err := s.try(k, lost); taken || err != nil {
			return err
		}
		if err := sleep(ctx); err != nil {
			return err
		}
	}
}

func (s *session) release(k key) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if h := s.holdings[k]; h != nil && h.conn == s.conn {
		ask[bool](s, `SELECT pg_advisory_unlock($1)`, k) // If it fails, closing the connection has done it.
	}
	delete(s.holdings, k)
}

func (s *session) others(name string) (int, error) {
	if s == nil {
		return 0, nil
	}
	defer s.mu.Unlock()
	if err := s.enter(); err != nil {
		return 0, err
	}
	return ask[int](s, `SELECT count(*) FROM pg_locks
		WHERE locktype = 'advisory' AND pid <> pg_backend_pid() AND (classid::bigint << 32 | objid::bigint) >> 16 = $1::bigint >> 16
		AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`, key{name: name})
}

func sleep(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(pollEvery):
		return nil
	}
}
