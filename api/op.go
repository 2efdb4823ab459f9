// Package api declares every operation of the platform once: its name, input, output, permission and effect.
//
// The server binds each to a handler. HTTP, OpenAPI, the client and the console are generic over these declarations.
//
// An input field without omitempty is required. A field tagged audit:"true" is copied to the audit log; no other is.
package api

import (
	"io"
	"reflect"
	"slices"
)

// Permission is the least a caller must be.
type Permission string

const (
	Anyone   Permission = "anyone"
	SignedIn Permission = "signed_in"
	// Member is any member of the caller's workspace.
	Member Permission = "member"
	// Collaborator is the app's owner, one of its collaborators, or a workspace admin.
	Collaborator Permission = "collaborator"
	// AppOwner is the app's owner or a workspace admin.
	AppOwner Permission = "app_owner"
	// Admin is an admin or owner of the workspace.
	Admin       Permission = "admin"
	ServerAdmin Permission = "server_admin"
)

// Effect is what an operation does to stored state. All but reads are audited.
type Effect string

const (
	Read        Effect = "read"
	Write       Effect = "write"
	Destructive Effect = "destructive"
)

// Spec is an operation's declaration, without its Go types.
type Spec struct {
	Name    string
	Summary string
	Needs   Permission
	Effect  Effect

	// ConsoleOnly refuses tokens: the operation takes a person's click in the console.
	ConsoleOnly bool
	// AppTokens admits a token made for one app. If the operation names an app, it must be that one.
	AppTokens bool
	// DeletedApps lets the operation name a deleted app, whose repository is kept.
	DeletedApps bool
	// RunsApp refuses the operation while its app is paused.
	RunsApp bool
	// Audited records a read in the audit log.
	Audited bool

	In, Out reflect.Type
}

// Op is an operation that takes In and returns Out.
type Op[In, Out any] struct{ *Spec }

var operations []*Spec

func define[In, Out any](spec Spec) Op[In, Out] {
	spec.In, spec.Out = reflect.TypeFor[In](), reflect.TypeFor[Out]()
	operations = append(operations, &spec)
	return Op[In, Out]{&spec}
}

// Operations lists every declared operation.
func Operations() []*Spec { return slices.Clone(operations) }

// None is the input or output of an operation that has none.
type None struct{}

// AppRef names an app in the caller's workspace. An input that embeds it has the app resolved and access to it checked.
type AppRef struct {
	App string `json:"app,omitempty" jsonschema:"The app's name."`
	// AppID wins over App, so that a folder tied to one app never acts on another of the same name.
	AppID string `json:"app_id,omitempty" jsonschema:"The app's id. If given, the name is not used to find the app."`
}

// Ref returns the reference itself, so that code can find it in any input that embeds it.
func (r AppRef) Ref() AppRef { return r }

// Confirmation is embedded in the input of an operation that runs only if the caller types its subject's name again.
// The subject is the app, unless the input has a method Subject() string.
type Confirmation struct {
	Confirm string `json:"confirm,omitempty" jsonschema:"The exact name of what is affected, as a separate confirmation."`
}

// Typed returns what the caller typed.
func (c Confirmation) Typed() string { return c.Confirm }

// Upload is embedded in an input that may come with a stream of bytes.
// Over HTTP it is multipart/form-data: the JSON in a part named input, then a part named content.
type Upload struct {
	Content io.Reader `json:"-"`
}

// Stream returns the upload itself, so that code can find it in any input that embeds it.
func (u *Upload) Stream() *Upload { return u }

// Download is the output of an operation that answers with a stream of bytes. The receiver closes Body.
type Download struct {
	ContentType string        `json:"-"`
	Body        io.ReadCloser `json:"-"`
}

// SideEffects is in the output of an operation that may do more, or achieve less, than its name says.
type SideEffects struct {
	Note string `json:"note,omitempty"`
}

// Caveat is what a person must hear besides that it worked.
func (s SideEffects) Caveat() string { return s.Note }
