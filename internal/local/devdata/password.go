package devdata

import (
	"crypto/subtle"
	"net"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"
)

const (
	greetingTime = 30 * time.Second
	// longestPassword bounds what a stranger can make us read.
	longestPassword = 1024
)

// authenticate asks a PostgreSQL client for the password, since anyone on this computer can reach a loopback port.
// It returns the client's opening message, to be passed on, or nil if the client is turned away.
func authenticate(local net.Conn, password string) pgproto3.FrontendMessage {
	local.SetDeadline(time.Now().Add(greetingTime))
	defer local.SetDeadline(time.Time{})
	greeter := pgproto3.NewBackend(local, local)
	greeter.SetMaxBodyLen(longestPassword)
	for {
		opening, err := greeter.ReceiveStartupMessage()
		if err != nil {
			return nil
		}
		switch opening.(type) {
		case *pgproto3.StartupMessage:
			if !givesPassword(greeter, password) {
				reject(local, wrongPassword, "password authentication failed: use the DATABASE_URL that this run of `ghosty dev` gives the app")
				return nil
			}
			return opening
		case *pgproto3.CancelRequest:
			return opening // It carries a key that only an admitted session knows.
		default:
			// It asks for encryption, which loopback does without.
			if _, err := local.Write([]byte("N")); err != nil {
				return nil
			}
		}
	}
}

func givesPassword(greeter *pgproto3.Backend, password string) bool {
	greeter.Send(&pgproto3.AuthenticationCleartextPassword{})
	if greeter.Flush() != nil {
		return false
	}
	answer, _ := greeter.Receive()
	given, ok := answer.(*pgproto3.PasswordMessage)
	return ok && subtle.ConstantTimeCompare([]byte(given.Password), []byte(password)) == 1
}

// PostgreSQL's error codes.
const (
	wrongPassword = "28P01"
	cannotConnect = "08001"
)

// reject tells a client why it gets no session, in a form that its driver shows.
func reject(local net.Conn, code, message string) {
	backend := pgproto3.NewBackend(local, local)
	backend.Send(&pgproto3.ErrorResponse{Severity: "FATAL", SeverityUnlocalized: "FATAL", Code: code, Message: message})
	backend.Flush()
}
