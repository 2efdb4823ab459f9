package connections

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"unicode"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/appmail"
	"github.com/ghosty/ghosty/internal/platform/infra/logs"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

const (
	mailDescription = "Send mail to people outside the workspace."
	// outsider follows the name in the note of a refused recipient.
	outsider = "outsider"
)

// mailIntegration is built in. Every app may write to members and its viewers, and a grant lets it write to anyone.
func (s *Service) mailIntegration(ctx context.Context, workspaceID string) (store.Integration, error) {
	mail := store.Integration{ID: api.MailIntegration, Name: api.MailIntegration}
	policies, err := s.DB.IntegrationPolicies(ctx, workspaceID)
	if err != nil {
		return mail, fmt.Errorf("find policies: %w", err)
	} else if policies.DailyMail == 0 {
		return mail, api.Errorf(api.CodeFeatureOff, "This workspace does not let apps send mail.").Then("A workspace admin can allow it in the console, under Integrations.")
	}
	if ready, err := s.Notifier.CanMail(ctx); err != nil {
		return mail, err
	} else if !ready {
		return mail, api.Errorf(api.CodeFeatureOff, "This server has no mail server.").Then("Ask its administrator to set one up in the console, under Email.")
	}
	mail.Settings.V = api.IntegrationSettings{Preset: api.MailIntegration, Description: mailDescription, CallLimits: api.CallLimits{DailyCalls: policies.DailyMail}}
	return mail, nil
}

// serveMail answers one process's SMTP_URL.
func (g *gateway) serveMail(listener net.Listener) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	if g.testing() {
		appmail.Serve(listener, appmail.Handler{Deliver: func(to []string, message []byte) error { return g.catchMail(ctx, to, message) }})
		return
	}
	explained := func(name string, err error) error {
		if failure := ops.Public(ctx, "send an app's mail", err); failure != nil {
			g.note(ctx, integrationsTarget, name, failure)
			return failure
		}
		return nil
	}
	appmail.Serve(listener, appmail.Handler{
		Admit: func(recipient string) error {
			return explained(api.MailIntegration+"/"+outsider, g.admitRecipient(ctx, recipient))
		},
		Deliver: func(to []string, message []byte) error {
			return explained(api.MailIntegration, g.sendMail(ctx, to, message))
		},
	})
}

// catchMail shows a preview's message in its log.
func (g *gateway) catchMail(ctx context.Context, to []string, message []byte) error {
	redactor, err := g.Secrets.Redactor(ctx, g.caller.AppID)
	if err != nil {
		return err
	}
	for _, line := range appmail.Describe(to, message, redactor.String) {
		g.Logs.Note(logs.Output(g.caller.AppID, g.caller.Preview), line)
	}
	return nil
}

// mailGrant is what an app may do with mail now.
type mailGrant struct {
	app       store.App
	allowance int
	// outside is the status of its request to write to anyone, or empty.
	outside api.ConnectionStatus
}

func (g *gateway) mailGrant(ctx context.Context) (found mailGrant, err error) {
	if found.app, err = g.DB.App(ctx, g.caller.AppID); err != nil {
		return found, fmt.Errorf("find app: %w", err)
	}
	mail, err := g.mailIntegration(ctx, found.app.WorkspaceID)
	if err != nil {
		return found, err
	}
	found.allowance = mail.Settings.V.DailyCalls
	connection, err := g.DB.ConnectionBetween(ctx, g.caller.AppID, mail.ID, "")
	if errors.Is(err, store.ErrNotFound) {
		return found, nil
	}
	found.outside, found.allowance = status(connection), cmp.Or(connection.Limits.V.DailyCalls, found.allowance)
	return found, err
}

// refuseOutsider is nil if the app may write to anyone.
func (m mailGrant) refuseOutsider() error {
	failure := api.Errorf(api.CodeConnectionNotApproved, "This app may send mail only to the workspace's members and its own viewers.")
	switch m.outside {
	case api.ConnectionApproved:
		return nil
	case api.ConnectionPending:
		return failure.Then("Ask a workspace admin to approve its request to write to others, in the console.")
	}
	return failure.Then("To write to others, ask with `ghosty integrations use mail`.")
}

func (g *gateway) admitRecipient(ctx context.Context, recipient string) error {
	found, err := g.mailGrant(ctx)
	if err != nil || found.refuseOutsider() == nil {
		return err
	}
	// Only ASCII is folded: in lower case, gmaİl.com would pass for gmail.com, which is another domain.
	recipient = strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII {
			return r
		}
		return unicode.ToLower(r)
	}, recipient)
	if member, err := g.DB.MemberByEmail(ctx, found.app.WorkspaceID, recipient); err == nil && member.DeactivatedAt == 0 {
		return nil
	} else if err != nil && !errors.Is(err, store.ErrNotFound) {
		return fmt.Errorf("find member: %w", err)
	}
	if viewers, err := g.DB.InvitedEmails(ctx, found.app.ID); err != nil || slices.Contains(viewers, recipient) {
		return err
	}
	return found.refuseOutsider()
}

func (g *gateway) sendMail(ctx context.Context, to []string, message []byte) error {
	found, err := g.mailGrant(ctx)
	if err != nil {
		return err
	}
	key := g.useKey(api.MailIntegration)
	if err := g.spend(ctx, key, api.MailIntegration, found.allowance, int64(len(to))); err != nil {
		return err
	}
	if err = g.Notifier.MailAs(ctx, found.app.Name, to, message); err != nil {
		g.meters.of(key).add(store.Use{Errors: int64(len(to))})
	}
	return err
}
