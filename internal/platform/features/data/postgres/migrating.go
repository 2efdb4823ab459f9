package postgres

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"net"
	"regexp"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/ghosty/ghosty/internal/platform/features/data/task"
)

// While a migration waits for a lock on a table, PostgreSQL queues every later use of that table behind it, and the live
// app freezes. A short lock_timeout would end that, but also the migration, and some tools then refuse to run again.
// So when a migration both waits and is waited for, the gateway rolls its transaction back, lets the app go first, and
// sends the transaction again. Its client notices nothing, as long as it would get the answers that it has already had.

const (
	// lookEvery is how often a statement that has not been answered is looked at. The second look that finds it in the way ends it.
	lookEvery = 200 * time.Millisecond
	// retryAfter is the time that the app has to itself.
	retryAfter = time.Second
	// maxJournal bounds what is kept of a transaction. One that is larger waits for its locks like any other.
	maxJournal = 8 << 20
)

// commitsOnTheWay matches what may have lasting effects before it ends, and so must not be sent twice.
// A script that goes on after a commit must be known by its text, since PostgreSQL holds back its answers until the end.
var commitsOnTheWay = sync.OnceValue(func() *regexp.Regexp {
	const (
		begin  = `\b(begin\s*(;|work|transaction|isolation|read\s)|start\s+transaction)`
		goesOn = `(\s+(work|transaction|and|no|chain))*\s*;\s*[^\s\x00]`
	)
	// END also closes a function's body, so it counts only after the start of a transaction.
	return regexp.MustCompile(`(?is)concurrently\b|call\s+\S+\s*\(|do\s.*\bcommit\b|(\bcommit|` + begin + `.*\bend)` + goesOn)
})

// migratingSession relays a migration's messages, and keeps those of its open transaction.
type migratingSession struct {
	client, server net.Conn

	mu sync.Mutex
	// requests are the transaction's, each ending with a Query or a Sync. unsent is the start of the next.
	requests [][]byte
	unsent   []byte
	size     int
	// prepared names the statements that they prepare, which a rollback does not undo.
	prepared []string
	// answers has a checksum of each message that the client has had in the transaction.
	answers []uint32
	// answered and heard count the requests that the server has finished, and its messages, in this try.
	answered, heard int
	// once is set if this transaction cannot be sent again, and untracked if no later one can either.
	once, untracked bool
	// cancelled is set from giving way until the server has answered.
	cancelled bool
	tries     int
	since     time.Time
}

// message is one of PostgreSQL's protocol. If it is too large to keep, data is only its header, and rest is to come.
type message struct {
	data []byte
	rest int64
}

func readMessage(from io.Reader) (message, error) {
	m := message{data: make([]byte, 5)}
	if _, err := io.ReadFull(from, m.data); err != nil {
		return m, err
	}
	length := max(0, int64(binary.BigEndian.Uint32(m.data[1:]))-4)
	if length > maxJournal {
		m.rest = length
		return m, nil
	}
	m.data = append(m.data, make([]byte, length)...)
	_, err := io.ReadFull(from, m.data[5:])
	return m, err
}

func (m message) kind() byte { return m.data[0] }

func (m message) pass(to io.Writer, from io.Reader) error {
	if _, err := to.Write(m.data); err != nil || m.rest == 0 {
		return err
	}
	_, err := io.CopyN(to, from, m.rest)
	return err
}

func (m message) checksum() uint32 {
	if m.kind() == 'T' {
		return 'T' // A row's description has the ids of its tables, which differ each time they are created.
	}
	return crc32.ChecksumIEEE(m.data)
}

// relayRequests runs until either side ends.
func (s *migratingSession) relayRequests() {
	for {
		m, err := readMessage(s.client)
		if err != nil || !s.noteRequest(m) || m.pass(s.server, s.client) != nil {
			return
		}
	}
}

// noteRequest is false for a client that speaks while its transaction is being sent again.
func (s *migratingSession) noteRequest(m message) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.heard < len(s.answers) {
		return false
	}
	// During COPY the server ignores a Sync, so requests could no longer be matched with their answers.
	s.size += len(m.data)
	if s.untracked = s.untracked || m.rest > 0 || s.size > maxJournal || !bytes.ContainsRune([]byte("QPBDECHS"), rune(m.kind())); s.untracked {
		return true
	}
	if (m.kind() == 'Q' || m.kind() == 'P') && commitsOnTheWay().Match(m.data[5:]) {
		s.once = true
	}
	if name, _, _ := bytes.Cut(m.data[5:], []byte{0}); m.kind() == 'P' && len(name) > 0 {
		s.prepared = append(s.prepared, string(name))
	}
	if s.unsent = append(s.unsent, m.data...); m.kind() == 'Q' || m.kind() == 'S' {
		s.requests, s.unsent = append(s.requests, s.unsent), nil
	}
	return true
}

// mayRetry reports whether the server is working on a request, the only one, of a transaction that can be sent again.
// The caller holds mu.
func (s *migratingSession) mayRetry() bool {
	return !s.once && !s.untracked && s.unsent == nil && (s.answered == len(s.requests)-1 || s.heard < len(s.answers))
}

// relayAnswers runs until either side ends.
func (s *migratingSession) relayAnswers(ctx context.Context) {
	for {
		m, err := readMessage(s.server)
		if err == nil {
			err = s.handleAnswer(ctx, m)
		}
		if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
			packet, _ := (&pgproto3.ErrorResponse{Severity: "ERROR", SeverityUnlocalized: "ERROR", Code: failure.Code, Message: failure.Message}).Encode(nil)
			packet, _ = (&pgproto3.ReadyForQuery{TxStatus: 'E'}).Encode(packet)
			s.client.Write(packet)
		}
		if err != nil {
			return
		}
	}
}

func (s *migratingSession) handleAnswer(ctx context.Context, m message) error {
	s.mu.Lock()
	repeated, aside := s.heard < len(s.answers), m.kind() == 'N' || m.kind() == 'S' || m.kind() == 'A'
	switch {
	case s.cancelled && m.kind() == 'E' && bytes.Contains(m.data, []byte("\x00C57014\x00")) && s.mayRetry():
		defer s.mu.Unlock()
		return s.retry(ctx)
	case repeated:
		defer s.mu.Unlock()
		if aside {
			return nil
		}
		return s.compare(m)
	case !aside && !s.untracked:
		s.noteAnswer(m)
	}
	s.mu.Unlock()
	return m.pass(s.client, s.server)
}

func (s *migratingSession) noteAnswer(m message) {
	s.answers, s.heard, s.size = append(s.answers, m.checksum()), s.heard+1, s.size+4
	s.untracked = m.rest > 0 || s.size > maxJournal
	s.once = s.once || m.kind() == 'C' && bytes.HasPrefix(m.data[5:], []byte("COMMIT"))
	if m.kind() != 'Z' || s.answered == len(s.requests) {
		return
	}
	s.answered, s.cancelled = s.answered+1, false
	if m.data[len(m.data)-1] == 'I' {
		s.requests = s.requests[s.answered:]
		s.once = len(s.requests) > 0 || s.unsent != nil
		s.prepared, s.answers, s.answered, s.heard, s.size, s.tries = nil, nil, 0, 0, 0, 0
	}
}

// compare takes an answer that the client has had before, and sends the next request when one is finished.
func (s *migratingSession) compare(m message) (err error) {
	if m.rest > 0 || m.checksum() != s.answers[s.heard] {
		return &pgconn.PgError{Code: "40001", Message: task.GaveWay}
	}
	if s.heard++; m.kind() == 'Z' {
		s.answered, s.cancelled = s.answered+1, false
		_, err = s.server.Write(s.requests[s.answered])
	}
	return err
}

// retry rolls the transaction back, and after a pause sends its first request again.
func (s *migratingSession) retry(ctx context.Context) error {
	if s.tries++; s.tries == 1 {
		s.since = time.Now()
	}
	undo, _ := (&pgproto3.Query{String: "ROLLBACK"}).Encode(nil)
	for _, name := range s.prepared {
		undo, _ = (&pgproto3.Close{ObjectType: 'S', Name: name}).Encode(undo)
	}
	undo, _ = (&pgproto3.Sync{}).Encode(undo)
	if _, err := s.server.Write(undo); err != nil {
		return err
	}
	for ready := 0; ready < 3; { // After the error, the rollback and the Sync.
		m, err := readMessage(s.server)
		if err != nil {
			return err
		}
		if m.kind() == 'Z' {
			ready++
		}
	}
	if time.Since(s.since) > task.LongestLockWait {
		return &pgconn.PgError{Code: "55P03", Message: fmt.Sprintf("a transaction of the live app has kept a table that the migration needs for over %v", task.LongestLockWait)}
	}
	select {
	case <-time.After(retryAfter):
	case <-ctx.Done():
		return ctx.Err()
	}
	s.answered, s.heard, s.cancelled = 0, 0, false
	_, err := s.server.Write(s.requests[0])
	return err
}

// giveWay cancels a session's statement whenever that waits for a lock while others wait for the session.
func (c *Cluster) giveWay(ctx context.Context, account Account, s *migratingSession, session *pgproto3.CancelRequest) {
	var conn *pgconn.PgConn
	inTheWay := fmt.Sprintf(`SELECT 1 FROM pg_catalog.pg_locks WHERE NOT granted AND %[1]d = ANY (pg_catalog.pg_blocking_pids(pid))
		AND pg_catalog.pg_blocking_pids(%[1]d) <> '{}'`, session.ProcessID)
	for looks := 0; ; {
		select {
		case <-time.After(lookEvery):
		case <-ctx.Done():
			return
		}
		s.mu.Lock()
		busy := s.mayRetry() && !s.cancelled
		s.mu.Unlock()
		if !busy {
			looks = 0
			continue
		}
		var err error
		if conn == nil {
			if conn, err = c.connect(ctx, account, nil); err != nil {
				continue
			}
			defer conn.Close(ctx)
		}
		waiting, _ := selectAll(ctx, conn, inTheWay)
		if looks++; len(waiting) == 0 {
			looks = 0
		}

		s.mu.Lock()
		patience := 2
		if s.tries%4 == 3 {
			patience = 7 // Autovacuum lets go of a table only for one who has waited a second.
		}
		if looks >= patience && s.mayRetry() {
			if s.tries == 0 && account.OnLockWait != nil {
				account.OnLockWait()
			}
			// No later request can be sent meanwhile, and be cancelled in this one's place.
			s.cancelled, looks = true, 0
			c.cancelQuery(ctx, account, session)
		}
		s.mu.Unlock()
	}
}
