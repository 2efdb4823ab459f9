package image

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

func TestAnUnchangedLayerIsNeitherPackedNorPushedAgain(t *testing.T) {
	var uploads, packings atomic.Int32
	store := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPatch {
			uploads.Add(1)
		}
		store.ServeHTTP(w, r)
	}))
	defer server.Close()
	host := strings.TrimPrefix(server.URL, "http://")
	base, err := name.ParseReference(host + "/base")
	if err == nil {
		err = remote.Write(base, empty.Image)
	}
	if err != nil {
		t.Fatal(err)
	}
	repository, err := Open(t.Context(), host+"/apps", host+"/base")
	if err != nil {
		t.Fatal(err)
	}

	dependencies := Layer{Key: host, Fill: func(archive *Archive) error {
		packings.Add(1)
		return archive.Copy("/app", fstest.MapFS{"node_modules/index.js": {Data: []byte("large")}})
	}}
	for _, source := range []string{"first", "second"} {
		uploads.Store(0)
		packings.Store(0)
		_, err := repository.Push(t.Context(), "app", dependencies, Layer{Fill: func(archive *Archive) error {
			return archive.Copy("/app", fstest.MapFS{"server.js": {Data: []byte(source)}})
		}})
		if err != nil {
			t.Fatal(err)
		}
	}
	// The two uploads are the new source and the image's config.
	if uploads.Load() != 2 || packings.Load() != 0 {
		t.Errorf("the second push made %d uploads, and packed the dependencies %d times", uploads.Load(), packings.Load())
	}
}
