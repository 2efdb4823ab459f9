// Package access decides who may open an app, from its config, the workspace's policy and the person's role.
package access

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

// Exposure is who may open an app, once the workspace's policy is applied to what its config asks for.
type Exposure struct {
	Access      appconfig.Access
	PublicPaths []string
	// Withheld is what the config opens to the public and the policy does not, and Held says why.
	Withheld store.PublicScope
	Held     string
	// Waiting is set while an admin has yet to decide on what is withheld.
	Waiting bool
}

// ExposureOf applies a policy to an app.
func ExposureOf(app store.App, policy store.PublicPolicy) Exposure {
	config, decision := app.Config.V, app.PublicDecision.V
	permitted := store.PublicScope{WholeApp: policy == store.PublicAllowed}
	if policy == store.PublicApproval {
		permitted = decision.Approved
	}

	exposure := Exposure{Access: config.Access}
	if config.Access == appconfig.AccessPublic && !permitted.WholeApp {
		exposure.Access, exposure.Withheld.WholeApp = app.PrivateAccess, true
	}
	for _, path := range config.PublicPaths {
		if permitted.HasPath(path) {
			exposure.PublicPaths = append(exposure.PublicPaths, path)
		} else {
			exposure.Withheld.Paths = append(exposure.Withheld.Paths, path)
		}
	}

	what := "The app"
	if !exposure.Withheld.WholeApp {
		if len(exposure.Withheld.Paths) == 0 {
			return exposure
		}
		what = "The path " + strings.Join(exposure.Withheld.Paths, " and the path ")
	}
	switch {
	case policy == store.PublicForbidden:
		exposure.Held = what + " will stay private: this workspace does not allow anything public."
	case decision.Denied.Covers(exposure.Withheld):
		exposure.Held = what + " will stay private: a workspace admin denied going public."
	default:
		exposure.Held, exposure.Waiting = what+" will stay private until a workspace admin approves going public, in the console.", true
	}
	return exposure
}

func (e Exposure) String() string {
	who := map[appconfig.Access]string{
		appconfig.AccessPublic:    "Anyone with the link can open it.",
		appconfig.AccessWorkspace: "Every member of the workspace can open it.",
		appconfig.AccessInvited:   "Only invited people, and those who work on it, can open it.",
	}[e.Access]
	if len(e.PublicPaths) > 0 {
		who += " Anyone can call " + strings.Join(e.PublicPaths, ", ") + "."
	}
	return strings.TrimSpace(who + " " + e.Held)
}

// Visitor reports whether a person may open an app, and the role that the app is told they have:
// their role in the workspace, or viewer for an invited outsider.
func Visitor(ctx context.Context, db *store.Store, appID, personID string) (role string, allowed bool, err error) {
	relation, err := db.AppAccess(ctx, appID, personID)
	if errors.Is(err, store.ErrNotFound) {
		return "", false, nil
	} else if err != nil {
		return "", false, fmt.Errorf("find visitor: %w", err)
	}
	return cmp.Or(string(relation.Role), "viewer"), CanOpen(relation, personID), nil
}

// CanWork reports whether a person may change the app.
func CanWork(relation store.AppAccess, personID string) bool {
	return relation.Role.IsAdmin() || relation.Role != "" && (relation.OwnerID == personID || relation.Collaborates)
}

// CanOpen answers for the app's private side, which is what its previews and a public app's sign-in follow.
func CanOpen(relation store.AppAccess, personID string) bool {
	openToMembers := relation.PrivateAccess == appconfig.AccessWorkspace ||
		ExposureOf(relation.App, relation.PublicPolicy).Access == appconfig.AccessPublic
	return CanWork(relation, personID) || relation.Invited || relation.Role != "" && openToMembers
}
