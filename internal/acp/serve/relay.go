package serve

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"sync"
	"time"

	"github.com/ghosty/ghosty/internal/acp/wire"
)

const (
	// lastWordsWait is how long a slow editor has to read what an agent wrote before it exited.
	lastWordsWait = time.Minute
	// shutdownWait is how long an editor has to acknowledge that the server is stopping.
	shutdownWait = 2 * time.Second
)

// runRelay passes messages between link and agent until either ends or ctx does, and then closes both.
// If the agent ends first, the editor has the time lastWords to take the rest.
func runRelay(ctx context.Context, link wire.Link, agent Agent, lastWords time.Duration, log *slog.Logger) {
	r := &relay{link: link, input: wire.NewLineWriter(agent), log: log}
	r.strays, _ = agent.(StrayTaker)
	var running sync.WaitGroup
	running.Go(func() {
		err := link.Receive(r)
		log.Debug("the link ended", "reason", err)
	})
	running.Go(func() {
		code, reason := r.sendOutput(agent)
		if ctx.Err() == nil {
			patience, cancel := context.WithTimeout(ctx, lastWords)
			defer cancel()
			link.Close(patience, code, reason)
		}
	})

	reason := ""
	select {
	case <-link.Done():
	case <-ctx.Done():
		reason = context.Cause(ctx).Error()
	}
	patience, cancel := context.WithTimeout(context.Background(), shutdownWait)
	defer cancel()
	link.Close(patience, wire.CloseGoingAway, reason)
	if err := agent.Close(); err != nil {
		log.Warn("the agent did not stop cleanly", "error", err)
	}
	running.Wait()
}

// relay ignores failures to write. An agent that has exited may still have output to pass on, and a link that has
// ended is noticed by its receiving side.
type relay struct {
	link   wire.Link
	input  *wire.LineWriter
	log    *slog.Logger
	strays StrayTaker // may be nil
}

func (r *relay) Deliver(frame []byte) error {
	for message, err := range wire.Split(frame) {
		if err != nil {
			_ = r.link.Send(wire.ErrorReply("null", wire.CodeParseError, err.Error()))
			continue
		}
		_ = r.input.WriteLine(message)
	}
	return r.Flush()
}

func (r *relay) Flush() error {
	_ = r.input.Flush()
	return nil
}

// sendOutput passes on the agent's output to its end, and returns how to close the link.
func (r *relay) sendOutput(output io.Reader) (code int, reason string) {
	lines := wire.NewLineReader(output)
	for {
		line, err := lines.Next()
		switch {
		case err == nil:
			r.sendLine(line)
		case errors.Is(err, wire.ErrTooLarge):
			r.refuseLine(line)
		case err == io.EOF:
			return wire.CloseNormal, "the agent exited"
		default:
			return wire.CloseFailed, err.Error()
		}
	}
}

func (r *relay) sendLine(line []byte) {
	for message, err := range wire.Split(line) {
		switch {
		case err == nil:
			_ = r.link.Send(message)
		case r.strays != nil:
			r.strays.TakeStray(message)
		default:
			r.log.Warn("the agent printed something that is not a message", "text", string(message[:min(len(message), 200)]))
		}
	}
}

func (r *relay) refuseLine(start []byte) {
	const text = "The agent's message is larger than 64 MiB, so it was not sent. Ask for less at a time."
	r.log.Warn(text)
	back, onward := wire.Undeliverable(start, text)
	if back != nil {
		_ = r.Deliver(back)
	}
	if onward != nil {
		_ = r.link.Send(onward)
	}
}
