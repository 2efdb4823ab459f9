package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/acp/serve"
	"github.com/ghosty/ghosty/internal/local/cli"
	"github.com/ghosty/ghosty/internal/proctree"
	"github.com/ghosty/ghosty/internal/terminal"
)

const (
	acpTokenVariable = "GHOSTY_ACP_TOKEN"
	// graceAfterHangUp is short, so that an editor that kills its bridge leaves no agent running on someone's computer.
	graceAfterHangUp = 4 * time.Second
)

// acpServer is the command `ghosty acp serve`.
type acpServer struct {
	term              *terminal.Terminal
	address           string
	certFile, keyFile string
	maxConnections    int
	grace             time.Duration
}

func acpCommand(term *terminal.Terminal) *cobra.Command {
	server := &acpServer{term: term}
	serveCommand := &cobra.Command{
		Use:   "serve [flags] -- COMMAND…",
		Short: "Put an agent behind a WebSocket, for editors on other computers",
		Long: "Runs COMMAND once for each editor that connects through ghosty-acp. COMMAND is any agent that speaks the\n" +
			"Agent Client Protocol on standard input and output.\n\n" +
			"Editors must bring the token in " + acpTokenVariable + ". If that is not set, one is made and printed.",
		Example: "  ghosty acp serve -- opencode acp\n" +
			"  ghosty acp serve --listen :7710 --tls-cert cert.pem --tls-key key.pem -- opencode acp",
		Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error { return server.run(cmd.Context(), args) },
	}
	flags := serveCommand.Flags()
	flags.SetInterspersed(false) // what follows COMMAND is its own
	flags.StringVar(&server.address, "listen", "127.0.0.1:7710", "the address and port to listen on")
	flags.StringVar(&server.certFile, "tls-cert", "", "a PEM certificate, to serve wss://")
	flags.StringVar(&server.keyFile, "tls-key", "", "the certificate's PEM private key")
	flags.IntVar(&server.maxConnections, "max-connections", serve.DefaultMaxConnections, "how many editors may be connected at once")
	flags.DurationVar(&server.grace, "grace", 0, "how long an agent waits for an editor whose link dropped (default 15m, or 4s after a hang-up)")

	command := &cobra.Command{Use: "acp", Short: "Offer an agent on this computer to editors", GroupID: cli.GroupPlatform}
	command.AddCommand(serveCommand)
	return command
}

func (s *acpServer) run(ctx context.Context, agent []string) error {
	if err := s.check(agent); err != nil {
		return err
	}
	listener, url, err := s.listen()
	if err != nil {
		return err
	}
	defer listener.Close()

	ready := map[string]string{"url": url}
	text := "The agent is at " + url + "\nIn an editor, run: ghosty-acp " + url
	token := strings.TrimSpace(os.Getenv(acpTokenVariable))
	if token == "" {
		token = rand.Text()
		ready["token"] = token
		text += "\nwith this in its environment: " + acpTokenVariable + "=" + token
	}
	s.term.Event("ready", ready, text)

	err = serve.Serve(ctx, listener, serve.Options{
		Authorize:        serve.RequireToken(token),
		Start:            func(*http.Request) (serve.Agent, error) { return s.start(agent) },
		MaxConnections:   s.maxConnections,
		Grace:            s.grace,
		GraceAfterHangUp: cmp.Or(s.grace, graceAfterHangUp),
		Log:              slog.New(slog.NewTextHandler(s.term.Err, nil)),
	})
	if err != nil {
		return err
	}
	s.term.Result(struct{}{}, func() { s.term.Printf("Stopped.") })
	return nil
}

func (s *acpServer) check(agent []string) error {
	switch {
	case len(agent) == 0:
		return terminal.Usagef("Name the agent's command after --, as in: ghosty acp serve -- opencode acp")
	case (s.certFile == "") != (s.keyFile == ""):
		return terminal.Usagef("--tls-cert and --tls-key go together.")
	case s.maxConnections < 1:
		return terminal.Usagef("--max-connections must be 1 or more.")
	case s.grace < 0:
		return terminal.Usagef("--grace must be longer than zero, as in 15m.")
	}
	if _, err := exec.LookPath(agent[0]); err != nil {
		return acpFailure(err, "The agent cannot be run", "Install it, or give its full path.")
	}
	return nil
}

// listen also returns the address for editors.
func (s *acpServer) listen() (net.Listener, string, error) {
	listener, err := net.Listen("tcp", s.address)
	if err != nil {
		return nil, "", acpFailure(err, "That address cannot be used", "Choose another, as in --listen 127.0.0.1:7711.")
	}
	bound := listener.Addr().(*net.TCPAddr)
	host, _, _ := net.SplitHostPort(s.address)
	if bound.IP.IsUnspecified() {
		host, _ = os.Hostname()
	}
	location := net.JoinHostPort(host, fmt.Sprint(bound.Port)) + serve.Path
	if s.certFile == "" {
		if !bound.IP.IsLoopback() {
			s.term.Notef("Connections are not encrypted, so ghosty-acp on another computer will not send its token. " +
				"Add --tls-cert and --tls-key, or put an HTTPS proxy in front.")
		}
		return listener, "ws://" + location, nil
	}
	certificate, err := tls.LoadX509KeyPair(s.certFile, s.keyFile)
	if err != nil {
		listener.Close()
		return nil, "", acpFailure(err, "The certificate cannot be used", "Check that --tls-cert and --tls-key name a matching pair of PEM files.")
	}
	return tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{certificate}}), "wss://" + location, nil
}

// start keeps the token from the agent, which runs commands that a model chose.
func (s *acpServer) start(agent []string) (serve.Agent, error) {
	command := exec.Command(agent[0], agent[1:]...)
	command.Stderr = s.term.Err
	command.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, acpTokenVariable+"=")
	})
	return serve.StartProcess(command, proctree.Start)
}

func acpFailure(cause error, what, next string) error {
	return &api.Error{Code: terminal.CodeFailed, Message: fmt.Sprintf("%s: %v.", what, cause), Next: next}
}
