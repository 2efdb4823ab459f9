package bridge

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync/atomic"
	"time"

	"github.com/ghosty/ghosty/internal/acp/wire"
)

const (
	// firstRequestWait is how long a bridge that failed at once waits for a request to answer with the reason.
	firstRequestWait = 2 * time.Second
	// lateRequestWait is how long it waits for requests that the editor has written but it has not yet read.
	lateRequestWait = 100 * time.Millisecond
	// goodbyeWait is how long the other end has to take the editor's last messages.
	goodbyeWait = 5 * time.Second
	// drainTick is how often a bridge that is ending looks whether it may.
	drainTick = 5 * time.Millisecond
	// maxQueuedRefusals bounds the answers that wait for an agent that calls without reading.
	maxQueuedRefusals = 256
)

// errEditorGone reports that standard output can no longer be written.
var errEditorGone = errors.New("the editor stopped reading")

// relay joins an editor's standard streams to a link. Each direction has one goroutine that reads, rewrites and
// writes, with no queue between: that keeps the order, and makes a slow reader slow the writer down.
type relay struct {
	config   config
	reporter *reporter
	pending  *pending
	rewriter *rewriter
	editor   *wire.LineWriter
	refusals chan []byte

	link        wire.Link     // nil if dialling failed
	dialled     chan struct{} // closed once link is set
	inputClosed chan struct{}
	heard       atomic.Bool // a frame has arrived since drain last looked
}

func newRelay(c config, reporter *reporter, stdout io.Writer) *relay {
	owed := new(pending)
	return &relay{
		config:      c,
		reporter:    reporter,
		pending:     owed,
		rewriter:    &rewriter{cwd: c.cwd, share: c.share, reporter: reporter, pending: owed},
		editor:      wire.NewLineWriter(stdout),
		refusals:    make(chan []byte, maxQueuedRefusals),
		dialled:     make(chan struct{}),
		inputClosed: make(chan struct{}),
	}
}

// run relays until one side ends. If that was the agent's, it tells the editor why and returns the reason.
func (r *relay) run(ctx context.Context, stdin io.Reader, dial func(context.Context) (wire.Link, error)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer r.editor.Close()
	ended := make(chan error, 1)
	go func() {
		defer close(ended)
		ended <- r.receive(ctx, dial)
	}()
	go r.readEditor(stdin)

	var err error
	select {
	case err = <-ended:
	case <-r.inputClosed:
		err = r.drain(ctx, ended)
	case <-ctx.Done():
	}
	if err == nil || errors.Is(err, errEditorGone) || ctx.Err() != nil {
		r.hangUp(ended)
		r.answerPending(stopped.with())
		return nil
	}
	reason := diagnoseEnd(err, r.rewriter.serversLastWords())
	r.reporter.print(reason)
	r.explain(ctx, reason)
	r.hangUp(ended)
	return reason
}

func (r *relay) receive(ctx context.Context, dial func(context.Context) (wire.Link, error)) (err error) {
	r.link, err = dial(ctx)
	close(r.dialled)
	if err != nil {
		return err
	}
	// Refusals go out from a goroutine of their own: the other end may not read until it has finished writing.
	defer close(r.refusals)
	go func() {
		for reply := range r.refusals {
			r.send(reply)
		}
	}()
	return r.link.Receive(r)
}

// Deliver implements wire.Receiver.
func (r *relay) Deliver(frame []byte) error {
	if !r.heard.Load() {
		r.heard.Store(true)
	}
	for message, err := range wire.Split(frame) {
		if err != nil {
			r.reporter.print(notAMessage.with())
			continue
		}
		message = r.rewriter.toEditor(message, func(reply []byte) { r.refusals <- reply })
		if message != nil && r.editor.WriteLine(message) != nil {
			return errEditorGone
		}
	}
	return nil
}

// Flush implements wire.Receiver.
func (r *relay) Flush() error {
	if r.editor.Flush() != nil {
		return errEditorGone
	}
	return nil
}

func (r *relay) readEditor(stdin io.Reader) {
	defer close(r.inputClosed)
	lines := wire.NewLineReader(stdin)
	for {
		line, err := lines.Next()
		switch {
		case errors.Is(err, wire.ErrTooLarge):
			r.refuseLarge(line)
		case err != nil:
			return
		case json.Valid(line):
			r.send(r.rewriter.toAgent(line))
		case len(bytes.TrimSpace(line)) > 0:
			r.sendMalformed(line)
		}
	}
}

// send waits for the link, so input that comes early stays in order. Why a link fails is for its receiving side to say.
func (r *relay) send(message []byte) {
	<-r.dialled
	if r.link != nil {
		_ = r.link.Send(message)
	}
}

func (r *relay) refuseLarge(start []byte) {
	r.reporter.print(tooLargeToSend.with())
	back, onward := wire.Undeliverable(start, r.reporter.text(tooLargeToSend.with()))
	if back != nil {
		r.tellEditor(back)
	}
	if onward != nil {
		r.send(onward)
	}
}

// sendMalformed leaves a line that is not JSON for the agent to answer, unless it may hold credentials that are not
// shared: they cannot be picked out of it.
func (r *relay) sendMalformed(line []byte) {
	if r.config.share.mcp || !bytes.Contains(line, []byte("mcpServers")) {
		r.send(line)
		return
	}
	r.reporter.print(malformedInput.with())
	r.tellEditor(wire.ErrorReply("null", wire.CodeParseError, r.reporter.text(malformedInput.with())))
}

func (r *relay) tellEditor(message []byte) {
	if r.editor.WriteLine(message) == nil {
		_ = r.editor.Flush()
	}
}

// drain waits for the replies still owed. It returns an error only if the link ended with something left undone.
// It counts ticks and not the clock, so that time spent waiting for a slow editor is not held against the agent.
func (r *relay) drain(ctx context.Context, ended <-chan error) error {
	// With no input at all, a moment's wait still tells the user whether the address and token work.
	select {
	case <-r.dialled:
		if r.link == nil {
			return <-ended
		}
	case <-time.After(firstRequestWait):
	}
	ticker := time.NewTicker(drainTick)
	defer ticker.Stop()
	var waited, quiet time.Duration
	for ; waited < r.config.drainLimit && quiet < r.config.quietLimit; waited += drainTick {
		if quiet += drainTick; r.heard.Swap(false) {
			quiet = 0
		}
		if waiting, _ := r.pending.count(); waiting == 0 || r.Flush() != nil {
			return nil
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return nil
		case err := <-ended:
			if waiting, _ := r.pending.count(); waiting == 0 {
				return nil
			}
			return err
		}
	}
	r.reporter.print(gaveUp.with(waited.Round(time.Second).Seconds()))
	return nil
}

// explain answers the editor's requests with the reason for the end, including those that are still on their way.
func (r *relay) explain(ctx context.Context, reason error) {
	for start := time.Now(); ; {
		r.answerPending(reason)
		_, before := r.pending.count()
		select {
		case <-time.After(lateRequestWait):
		case <-r.inputClosed:
			r.answerPending(reason)
			return
		case <-ctx.Done():
			return
		}
		if _, ever := r.pending.count(); (ever > 0 && ever == before) || time.Since(start) > firstRequestWait {
			r.answerPending(reason)
			return
		}
	}
}

func (r *relay) answerPending(reason error) {
	text := r.reporter.text(reason)
	for _, asked := range r.pending.settleAll() {
		r.tellEditor(wire.ErrorReply(asked.id, wire.CodeInternalError, text))
	}
}

// hangUp closes the link, and waits until what has arrived on it has been passed on.
func (r *relay) hangUp(ended <-chan error) {
	select {
	case <-r.dialled:
	default:
		return
	}
	if r.link != nil {
		ctx, cancel := context.WithTimeout(context.Background(), goodbyeWait)
		defer cancel()
		r.link.Close(ctx, wire.CloseNormal, "")
		<-ended
	}
}
