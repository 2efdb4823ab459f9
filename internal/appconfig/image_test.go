package appconfig_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/ghosty/ghosty/internal/appconfig"
)

func TestPackagesAndTheDockerfileAreChecked(t *testing.T) {
	config, err := appconfig.Parse([]byte(`{"name": "shop", "packages": ["g++", " FFmpeg", "ffmpeg"]}`))
	if err != nil || !slices.Equal(config.Packages, []string{"ffmpeg", "g++"}) {
		t.Errorf("got %q, %v", config.Packages, err)
	}
	for keys, want := range map[string]string{
		`"packages": ["ffmpeg sox"]`:                      "its own entry",
		`"packages": ["--purge"]`:                         "not the name of a Debian package",
		`"dockerfile": "../Dockerfile"`:                   "not a file inside the app",
		`"dockerfile": "Dockerfile", "packages": ["sox"]`: "cannot be used with",
	} {
		if _, err := appconfig.Parse([]byte(`{"name": "shop", ` + keys + `}`)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", keys, err, want)
		}
	}
}
