package builds

import (
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/ghosty/ghosty/internal/buildplan"
	"github.com/ghosty/ghosty/internal/envvar"
)

// installSetting matches the variables of package managers, compilers and networks, and those that steer an install script.
var installSetting = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(npm|pnpm|yarn|bun|corepack|node|pip|uv|poetry|pipenv|cargo|rustup|cmake|gyp|git|ssl|cgo|ld|pkg_config)_|` +
		`^(ci|cc|cxx|python\w*|go[a-z0-9]+|[a-z]+flags)$|(^|_)(proxy|skip|binary|binaries|mirror|download|install|build|arch|platform|libc)(_|$)`)
})

// maxSearched bounds how much of an input is searched for names. A larger one may hold any.
const maxSearched = 32 << 20

// variablesOf returns those of the app's own variables that may change what an install makes: the tools' settings, those
// that its inputs name, and those named after a package that may have an install script, as PUPPETEER_CACHE_DIR is.
func (b *build) variablesOf(planned buildplan.Install) ([]string, error) {
	own := b.ownEnv()
	if len(own) == 0 {
		return nil, nil
	}
	named, packages, opaque := planned.Command, "", false
	for _, input := range planned.Inputs {
		err := b.read(input, func(_ fs.FileMode, content io.Reader) error {
			text, err := io.ReadAll(io.LimitReader(content, maxSearched))
			named += string(text)
			// What a package from an archive or an address runs when it is installed cannot be told from here.
			opaque = opaque || len(text) == maxSearched || slices.Contains([]string{".tgz", ".gz", ".tar", ".zip", ".lockb"}, path.Ext(input.Path)) ||
				strings.Contains(gjson.GetBytes(text, "[dependencies,devDependencies]").Raw, "://")
			packages += scriptedPackages(input.Path, text)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	packages = strings.ToUpper(packages)
	return slices.DeleteFunc(own, func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		owner, _, _ := strings.Cut(strings.ToUpper(name), "_")
		byPackage := len(owner) > 2 && !envvar.Bundled(name) && regexp.MustCompile(`\b`+regexp.QuoteMeta(owner)+`\b`).MatchString(packages)
		return !opaque && !byPackage && (envvar.Bundled(name) || !installSetting().MatchString(name)) && !strings.Contains(named, name)
	}), nil
}

// scriptedPackages returns a text that names every package of an input that may have an install script. Only npm's lockfile says which do.
func scriptedPackages(file string, text []byte) (names string) {
	listed := gjson.GetBytes(text, "packages")
	if path.Base(file) != "package-lock.json" || !listed.Exists() {
		return string(text)
	}
	for folder, entry := range listed.ForEach {
		if entry.Get("hasInstallScript").Bool() {
			names += folder.String() + " "
		}
	}
	return names
}
