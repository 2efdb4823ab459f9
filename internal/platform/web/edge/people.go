package edge

import (
	"encoding/json"
	"net/http"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/forward"
	"github.com/ghosty/ghosty/internal/platform/hosting/routing"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

// peoplePath tells a member's page who else is in the workspace.
const peoplePath = "/.ghosty/people"

func (e *Edge) servePeople(w http.ResponseWriter, r *http.Request, site *routing.Site, identity forward.Identity) {
	var list api.ColleagueList
	var err error = api.Errorf(api.CodeNoAccess, "Only a member of the workspace can list its people.").Then("Sign in as one.")
	if role := store.Role(identity.Role); role == store.RoleMember || role.IsAdmin() {
		list, err = e.People(r.Context(), site.Route().WorkspaceID)
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	if failure := ops.Public(r.Context(), "list people", err); failure != nil {
		w.WriteHeader(failure.Code.Status())
		json.NewEncoder(w).Encode(failure)
		return
	}
	json.NewEncoder(w).Encode(list)
}
