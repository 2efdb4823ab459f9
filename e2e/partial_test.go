package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/e2e/harness"
)

// refuses checks that a command fails, and that its answer names a path and the way out.
func (c checkout) refuses(command, path, next string) {
	c.Helper()
	refusal := c.computer.Fails(api.CodeInvalidInput, c.dir, command)
	refusal.Has(c.T, "error", path)
	refusal.Has(c.T, "next", next)
}

func TestASparseCheckoutDeletesNothing(t *testing.T) {
	t.Parallel()
	member := shipSite(t, harness.Files{"guide/page.html": "guide\n", "shop/page.html": "shop\n"}).collaborator(true)
	member.git("sparse-checkout", "set", "shop")
	member.edit("one", "ONE")
	for _, command := range []string{"deploy", "preview", "pull"} {
		member.refuses(command, "guide/page.html", "git sparse-checkout")
	}
	withGit := member.computer.Env
	member.computer.Env = append(slices.Clone(withGit), "PATH=")
	member.refuses("deploy", "sparse checkout", "git sparse-checkout")

	member.computer.Env = withGit
	member.git("sparse-checkout", "disable")
	member.ok("deploy")
	harness.Serves(t, member.url+"/guide/page.html", "guide")
}

func TestASparseCheckoutThatHasAllOfTheAppDeploys(t *testing.T) {
	t.Parallel()
	top := shipSite(t, nil)
	top.dir = t.TempDir()
	top.write(harness.Files{"apps/wiki/app.config.json": `{"name": "wiki"}`, "apps/wiki/index.html": "wiki", "apps/other/index.html": "other"})
	top.git("init")
	top.commit("Start")
	top.git("sparse-checkout", "set", "--sparse-index", "apps/wiki")
	top.computer.OK(filepath.Join(top.dir, "apps", "wiki"), "deploy")
}

func TestASubmoduleThatIsNotCheckedOutDeletesNothing(t *testing.T) {
	t.Parallel()
	site := shipSite(t, nil)
	theme, fonts := site, site
	theme.dir, fonts.dir = t.TempDir(), t.TempDir()
	submodule := func(c checkout, args ...string) {
		c.git(append([]string{"-c", "protocol.file.allow=always", "submodule"}, args...)...)
	}
	for _, repository := range []checkout{site, theme, fonts} {
		repository.git("init")
	}
	fonts.write(harness.Files{"serif.css": "serif"})
	fonts.commit("Start")
	theme.write(harness.Files{"site.css": "theme"})
	submodule(theme, "add", fonts.dir, "fonts")
	theme.commit("Start")

	submodule(site, "add", theme.dir, "theme")
	site.commit("Start")
	site.refuses("deploy", "theme/fonts", "git submodule update")
	submodule(site, "update", "--init", "--recursive")
	site.ok("deploy")
	harness.Serves(t, site.url+"/theme/fonts/serif.css", "serif")

	submodule(site, "deinit", "--force", "theme")
	site.refuses("deploy", "theme", "git submodule update")
	site.refuses("pull", "theme", "git submodule update")

	site.write(harness.Files{".gitignore": "theme/\n"})
	site.ok("deploy")
}

func TestAPointerOfGitLFSIsNotShippedInItsFilesPlace(t *testing.T) {
	t.Parallel()
	member := shipSite(t, harness.Files{"logo.png": "the picture"}).collaborator(true)
	pointer := "version https://git-lfs.github.com/spec/v1\noid sha256:" + strings.Repeat("4d", 32) + "\nsize 12345\n"
	for _, text := range []string{strings.ReplaceAll(pointer, "\n", "\r\n"), pointer} {
		member.write(harness.Files{"logo.png": text})
		member.refuses("deploy", "logo.png", "git lfs pull")
	}
	member.commit("Keep pictures in LFS")
	if said, err := member.tryGit("push"); err == nil || !strings.Contains(said, "logo.png") {
		t.Errorf("git push: %v\n%s", err, said)
	}
	harness.Serves(t, member.url+"/logo.png", "the picture")

	// With Git LFS at work, commits hold pointers while the folder has the files.
	member.write(harness.Files{"logo.png": "a new picture", "about-lfs.txt": "A pointer reads:\n" + pointer})
	member.ok("deploy")
	harness.Serves(t, member.url+"/logo.png", "a new picture")
}
