// Package appmail is the mail server behind an app's SMTP_URL, on the platform and under `ghosty dev`.
package appmail

import (
	"errors"
	"io"
	"log"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"
	"golang.org/x/net/netutil"

	"github.com/ghosty/ghosty/api"
)

const (
	maxMessage    = 15 << 20
	maxRecipients = 100
	// maxConnections bounds the memory that one process's messages can take. Further ones wait.
	maxConnections = 8
)

// Handler decides what becomes of mail. An *api.Error from it is told to the app.
type Handler struct {
	// Admit, if set, is asked about each recipient.
	Admit   func(recipient string) error
	Deliver func(to []string, message []byte) error
}

// Env tells an app of a server at host:port.
func Env(address string) []string { return []string{"SMTP_URL=smtp://" + address} }

// HasOwnServer reports whether an app's variables name a mail server, which it then goes on using.
func HasOwnServer(env []string) bool {
	return slices.ContainsFunc(env, func(pair string) bool {
		name, value, _ := strings.Cut(pair, "=")
		return value != "" && (name == "SMTP_URL" || name == "SMTP_HOST")
	})
}

// Serve takes mail until the listener closes. The listener tells who is sending, so any password will do, or none.
func Serve(listener net.Listener, handler Handler) {
	server := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return &session{Handler: handler}, nil }))
	server.Domain, server.AllowInsecureAuth, server.ErrorLog = "ghosty", true, log.New(io.Discard, "", 0)
	server.MaxMessageBytes, server.MaxRecipients, server.MaxLineLength = maxMessage, maxRecipients, 1<<20
	server.ReadTimeout, server.WriteTimeout = 2*time.Minute, 2*time.Minute
	defer server.Close()
	server.Serve(netutil.LimitListener(listener, maxConnections))
}

type session struct {
	Handler
	to []string
}

func (s *session) Reset()                             { s.to = nil }
func (*session) Logout() error                        { return nil }
func (*session) Mail(string, *smtp.MailOptions) error { return nil }
func (*session) AuthMechanisms() []string             { return []string{sasl.Plain} }

func (*session) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, _, _ string) error { return nil }), nil
}

func (s *session) Rcpt(to string, _ *smtp.RcptOptions) error {
	if s.Admit != nil {
		if err := s.Admit(to); err != nil {
			return reply(err)
		}
	}
	s.to = append(s.to, to)
	return nil
}

func (s *session) Data(r io.Reader) error {
	message, err := io.ReadAll(r)
	if err != nil {
		return err
	}
	return reply(s.Deliver(s.to, message))
}

// reply marks a failure as lasting unless it is ours, so that a library does not try again for ever.
func reply(err error) error {
	if failure, ok := errors.AsType[*api.Error](err); ok && failure.Code != api.CodeInternal {
		return &smtp.SMTPError{Code: 550, EnhancedCode: smtp.EnhancedCode{5, 7, 1}, Message: strings.Join(strings.Fields(failure.Message+" "+failure.Next), " ")}
	} else if err != nil {
		return &smtp.SMTPError{Code: 451, EnhancedCode: smtp.EnhancedCode{4, 3, 0}, Message: "Ghosty could not take the message. Try again."}
	}
	return nil
}
