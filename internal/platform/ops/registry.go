// Package ops binds operations to their handlers. The binding is the one place that authorises a call, checks
// its confirmation and writes its audit record, so every way in (HTTP, the console, git) has the same guards.
package ops

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/ratelimit"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

// Registry holds the bound operations. Bind them all before the first call.
type Registry struct {
	db       *store.Store
	bindings map[string]*Binding
	// failedSignIns counts those that were audited, by account.
	failedSignIns *ratelimit.Limit
	// watches holds a *watch for each open stream.
	watches sync.Map
	// stopping is closed by EndWaits.
	stopping chan struct{}
	endWaits sync.Once
}

// NewRegistry returns an empty registry.
func NewRegistry(db *store.Store) *Registry {
	r := &Registry{db: db, bindings: map[string]*Binding{}, stopping: make(chan struct{})}
	r.failedSignIns = ratelimit.New(auditedFailuresAnHour, time.Hour)
	db.Subscribe(store.TopicAccess, func(string) { r.recheckWatches() })
	return r
}

// EndWaits has every call that waits for news answer with what it has, because the server is stopping.
func (r *Registry) EndWaits() { r.endWaits.Do(func() { close(r.stopping) }) }

// Stopping is closed by EndWaits.
func (r *Registry) Stopping() <-chan struct{} { return r.stopping }

// Binding is an operation with its handler, for adapters that find it by name.
type Binding struct {
	*api.Spec
	registry *Registry
	handle   func(ctx context.Context, call *Call, in any) (any, error)
}

// Bind gives an operation its handler. An *api.Error that the handler returns reaches the caller.
// Any other error is logged, and the caller learns only that the platform failed.
func Bind[In, Out any](r *Registry, op api.Op[In, Out], handle func(ctx context.Context, call *Call, in In) (Out, error)) {
	if r.bindings[op.Name] != nil {
		panic("operation bound twice: " + op.Name)
	}
	r.bindings[op.Name] = &Binding{Spec: op.Spec, registry: r, handle: func(ctx context.Context, call *Call, in any) (any, error) {
		return handle(ctx, call, *in.(*In))
	}}
}

// Lookup returns nil for a name that is not bound.
func (r *Registry) Lookup(name string) *Binding { return r.bindings[name] }

// Invoke calls an operation from inside the server, with all its guards. An error is always an *api.Error.
func Invoke[In, Out any](ctx context.Context, r *Registry, caller Caller, op api.Op[In, Out], in In) (Out, error) {
	out, failure := r.bindings[op.Name].Call(ctx, caller, &in)
	if failure != nil {
		return *new(Out), failure
	}
	return out.(Out), nil
}

// Call runs the operation. The input is a pointer to a value of the operation's In type.
func (b *Binding) Call(ctx context.Context, caller Caller, in any) (any, *api.Error) {
	call := &Call{Caller: caller, Stopping: b.registry.stopping}
	out, err := b.run(ctx, call, in)
	failure := Public(ctx, b.Name, err)
	b.audit(ctx, call, in, failure)
	return out, failure
}

func (b *Binding) run(ctx context.Context, call *Call, in any) (any, error) {
	if err := b.authorize(ctx, call, in); err != nil {
		return nil, err
	}
	if err := checkInput(in); err != nil {
		return nil, err
	}
	if err := checkConfirmation(call, in); err != nil {
		return nil, err
	}
	if b.RunsApp && call.App.PausedAt != 0 {
		return nil, api.Paused(call.App.Name)
	}
	if b.Effect == api.Read {
		return b.handleWhileAllowed(ctx, call, in)
	}
	return b.handle(ctx, call, in)
}

// Public returns what a caller may be told of an error, and logs what they may not. It is nil for nil.
func Public(ctx context.Context, operation string, err error) *api.Error {
	if err == nil {
		return nil
	}
	if failure, ok := errors.AsType[*api.Error](err); ok {
		return failure
	}
	if ctx.Err() == nil {
		slog.Error("operation failed", "operation", operation, "error", err)
	}
	if store.IsDiskFull(err) {
		return api.Errorf(api.CodeDiskFull, "The server's disk is full.").
			Then("Ask the server's administrator to free some space, then try again.")
	}
	return api.Errorf(api.CodeInternal, "The platform failed while doing that. Your app's code is not the cause.").
		Then("Try again. If it happens again, ask the server's administrator to look at the server's log.")
}
