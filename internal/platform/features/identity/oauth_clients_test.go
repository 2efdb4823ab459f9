package identity

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
)

func TestAClientMayBeAMetadataDocument(t *testing.T) {
	const callback = "https://chat.example/callback"
	const local = "http://localhost:4321/callback"
	publisher := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		document := oauthClient{ID: "https://" + r.Host + r.URL.Path, Name: "Published", RedirectURIs: []string{callback}}
		switch r.URL.Path {
		case "/moved.json":
			http.Redirect(w, r, "/client.json", http.StatusFound)
		case "/copy.json":
			document.ID = "https://chat.example/client.json"
		case "/large.json":
			document.Name = strings.Repeat("x", maxDocument)
		}
		json.NewEncoder(w).Encode(document)
	}))
	defer publisher.Close()
	o := NewOAuth(nil, func(netip.Addr) bool { return true })
	o.web.Transport.(*http.Transport).TLSClientConfig = publisher.Client().Transport.(*http.Transport).TLSClientConfig

	id := publisher.URL + "/client.json"
	found, err := o.findClient(t.Context(), id, callback)
	if err != nil || found.Name != "Published" || "https://"+found.publisher != publisher.URL || !found.returnsTo(callback) || found.returnsTo(publisher.URL+"/callback") {
		t.Errorf("found %+v, %v", found, err)
	}
	for _, path := range []string{"/moved.json", "/copy.json", "/large.json", "/a/../client.json", "/client.json#x", "/", ""} {
		if _, err := o.findClient(t.Context(), publisher.URL+path, local); err == nil {
			t.Errorf("%q was taken", path)
		}
	}

	publisher.Close()
	if _, err := o.findClient(t.Context(), id, callback); err == nil {
		t.Error("a hosted client was taken without its document")
	}
	if found, err := o.findClient(t.Context(), id, local); err != nil || found.Name+found.publisher != "" || !found.returnsTo(local) {
		t.Errorf("without its document, a local program is %+v, %v", found, err)
	}
}
