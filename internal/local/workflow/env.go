// Package workflow holds what a builder does with Ghosty, once, for the command line and the MCP server alike.
//
// An operation that is one call to the server needs no flow of its own: Call finds the app and the sign-in for it.
// Anything longer is a method of Env. Every step takes the caller's context, so that after a cancellation none starts.
package workflow

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/remote"
)

// Env is who runs a flow, from where, and on what. The zero value works on the current folder, silently.
type Env struct {
	// Dir is the folder the caller is in.
	Dir string
	// App names an app other than the folder's.
	App string
	// Server and Workspace pick among several sign-ins. They never override a folder's tie.
	Server, Workspace string
	// Assistant names the coding assistant at work, if any.
	Assistant string
	// Progress hears of each step of a long flow. It may be nil.
	Progress remote.Progress
	// WaitUntil, unless it is zero, is when a flow stops waiting for a deploy and returns it unfinished.
	WaitUntil time.Time
}

// Path returns the absolute form of a path that is relative to the caller's folder.
// A leading ~ is the home folder, since no shell has read a tool's arguments.
func (e Env) Path(path string) (string, error) {
	if first, rest, _ := strings.Cut(filepath.ToSlash(path), "/"); first == "~" {
		home, err := os.UserHomeDir()
		return filepath.Join(home, rest), err
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(e.Dir, path)
	}
	return filepath.Abs(path)
}

// Call runs one operation with the right sign-in. If its input names an app, that is filled in with the caller's.
func Call[In, Out any](ctx context.Context, e Env, op api.Op[In, Out], in In) (Out, error) {
	resolve := e.Connect
	if remote.AboutApp[In]() {
		resolve = e.Target
	}
	target, err := resolve(ctx)
	if err != nil {
		var none Out
		return none, err
	}
	return On(ctx, target, op, in)
}

// On is Call for a flow that has resolved its target already.
func On[In, Out any](ctx context.Context, t *Target, op api.Op[In, Out], in In) (Out, error) {
	return remote.On(ctx, &t.Target, op, in)
}

// Do runs a flow of package remote on the caller's app.
func Do[In, Out any](ctx context.Context, e Env, flow func(*remote.Target, context.Context, In) (Out, error), in In) (Out, error) {
	t, err := e.Target(ctx)
	if err != nil {
		var none Out
		return none, err
	}
	return flow(&t.Target, ctx, in)
}

func (e Env) report(step remote.Step) { e.Progress.Report(step) }
