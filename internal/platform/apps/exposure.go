package apps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/platform/ops"
	"github.com/ghosty/ghosty/internal/platform/store"
)

// Exposure is who may open an app, once the workspace's policy is applied to what its config asks for.
type Exposure struct {
	Access      appconfig.Access
	PublicPaths []string
	// Withheld is what the config opens to the public and the policy does not, and Held says why.
	Withheld store.Opening
	Held     string
}

// ExposureOf applies a policy to an app.
func ExposureOf(app store.App, policy store.PublicPolicy) Exposure {
	config, approved := app.Config.V, app.PublicApproval.V
	if policy == store.PublicForbidden {
		approved = store.Opening{}
	}
	wholeAppPermitted := policy == store.PublicAllowed || approved.WholeApp

	exposure := Exposure{Access: config.Access}
	if config.Access == appconfig.AccessPublic && !wholeAppPermitted {
		exposure.Access, exposure.Withheld.WholeApp = app.PrivateAccess, true
	}
	for _, path := range config.PublicPaths {
		if wholeAppPermitted || slices.Contains(approved.Paths, path) {
			exposure.PublicPaths = append(exposure.PublicPaths, path)
		} else {
			exposure.Withheld.Paths = append(exposure.Withheld.Paths, path)
		}
	}
	exposure.Held = whyHeld(exposure.Withheld, policy)
	return exposure
}

func whyHeld(withheld store.Opening, policy store.PublicPolicy) string {
	what := "The app"
	if !withheld.WholeApp {
		if len(withheld.Paths) == 0 {
			return ""
		}
		what = "The path " + strings.Join(withheld.Paths, " and the path ")
	}
	if policy == store.PublicForbidden {
		return what + " will stay private: this workspace does not allow anything public."
	}
	return what + " will stay private until a workspace admin approves going public, in the console."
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
	standing, err := db.Standing(ctx, appID, personID)
	if errors.Is(err, store.ErrNotFound) {
		return "", false, nil
	} else if err != nil {
		return "", false, fmt.Errorf("find visitor: %w", err)
	}
	return cmp.Or(string(standing.Role), "viewer"), canOpen(standing, personID), nil
}

func canWork(standing store.Standing, personID string) bool {
	return standing.Role.IsAdmin() || standing.Role != "" && (standing.OwnerID == personID || standing.Collaborates)
}

// canOpen answers for the app's private side, which is what its previews and a public app's sign-in follow.
func canOpen(standing store.Standing, personID string) bool {
	openToMembers := standing.PrivateAccess == appconfig.AccessWorkspace ||
		ExposureOf(standing.App, standing.PublicPolicy).Access == appconfig.AccessPublic
	return canWork(standing, personID) || standing.Invited || standing.Role != "" && openToMembers
}

func (s *Service) listPublicRequests(ctx context.Context, call *ops.Call, _ api.None) (api.PublicRequestList, error) {
	list := api.PublicRequestList{Requests: []api.PublicRequest{}, Approved: []api.PublicRequest{}}
	if call.Workspace.PublicPolicy != store.PublicApproval {
		return list, nil
	}
	entries, err := s.db.MaybePublic(ctx, call.Workspace.ID, call.Person)
	for _, entry := range entries {
		request := func(wholeApp bool, paths []string) api.PublicRequest {
			return api.PublicRequest{App: entry.Name, AppID: entry.ID, Owner: entry.Owner, WholeApp: wholeApp, Paths: paths}
		}
		exposure := ExposureOf(entry.App, store.PublicApproval)
		if exposure.Held != "" {
			list.Requests = append(list.Requests, request(exposure.Withheld.WholeApp, exposure.Withheld.Paths))
		}
		if wholeApp := exposure.Access == appconfig.AccessPublic; wholeApp || len(exposure.PublicPaths) > 0 {
			list.Approved = append(list.Approved, request(wholeApp, exposure.PublicPaths))
		}
	}
	return list, err
}

func (s *Service) approvePublic(ctx context.Context, call *ops.Call, in api.ApprovePublicInput) (api.None, error) {
	if call.Workspace.PublicPolicy == store.PublicForbidden {
		return api.None{}, api.Errorf(api.CodeFeatureOff, "This workspace does not allow public apps.").Then("Change its policy in the workspace's settings first.")
	}
	approved := call.App.PublicApproval.V
	approved.WholeApp = approved.WholeApp || in.WholeApp
	approved.Paths = slices.Compact(slices.Sorted(slices.Values(append(approved.Paths, in.Paths...))))
	return s.setApproval(ctx, call.App, approved)
}

func (s *Service) revokePublic(ctx context.Context, call *ops.Call, _ api.AppRef) (api.None, error) {
	return s.setApproval(ctx, call.App, store.Opening{})
}

func (s *Service) setApproval(ctx context.Context, app store.App, approved store.Opening) (api.None, error) {
	if err := s.db.SetPublicApproval(ctx, app.ID, approved); err != nil {
		return api.None{}, fmt.Errorf("store approval: %w", err)
	}
	s.db.Notify(store.TopicApp, app.ID)
	return api.None{}, nil
}
