package tools

import (
	"cmp"
	"context"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ghosty/ghosty/internal/clip"
	"github.com/ghosty/ghosty/internal/remote"
	"github.com/ghosty/ghosty/internal/terminal"
)

// heartbeat is how often a long call repeats its latest news, which keeps some clients from timing out.
const heartbeat = 2 * time.Second

// progress sends a call's progress: each new stage at once, and the latest line of the log at each heartbeat.
type progress struct {
	ctx     context.Context
	session *sdk.ServerSession
	token   any

	mu      sync.Mutex
	sent    int
	latest  string
	timer   *time.Timer
	stopped bool
}

func startProgress(ctx context.Context, session *sdk.ServerSession, token any) *progress {
	p := &progress{ctx: ctx, session: session, token: token, latest: "Working"}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.timer = time.AfterFunc(heartbeat, p.send)
	return p
}

func (p *progress) report(step remote.Step) {
	p.mu.Lock()
	p.latest = cmp.Or(step.Doing, step.Line)
	p.mu.Unlock()
	if step.Doing != "" {
		p.send()
	}
}

func (p *progress) send() {
	const longest = 200
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopped || p.ctx.Err() != nil {
		return
	}
	p.sent++
	p.session.NotifyProgress(p.ctx, &sdk.ProgressNotificationParams{
		ProgressToken: p.token, Progress: float64(p.sent), Message: terminal.OneLine(clip.To(p.latest, longest)),
	})
	p.timer.Reset(heartbeat)
}

// stop returns once no more will be sent, so that none follows the call's result.
func (p *progress) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stopped = true
	p.timer.Stop()
}
