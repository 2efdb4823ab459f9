package codesync

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ghosty/ghosty/api"
)

// checkWhole refuses a folder of which git has checked out only a part. A deploy would take what is absent for deleted,
// and a pull would put single files in its place. Without a sparse checkout or submodules, this starts no process.
func (w *workdir) checkWhole(ctx context.Context) error {
	return w.newScanner(nil).checkRepository(ctx, w.git)
}

// checkRepository checks the part of the app that is in g's folder.
func (s *scanner) checkRepository(ctx context.Context, g git) error {
	if err := s.checkNotSparse(ctx, g); err != nil {
		return err
	}
	// A repository that was downloaded as an archive has no .git, and its submodules are empty too.
	for _, dir := range submodulesOf(cmp.Or(g.top, g.dir)) {
		name, ships := s.shipsAs(dir, true)
		if !ships {
			continue
		}
		if isUnfilled(dir) {
			return api.Errorf(api.CodeInvalidInput, "The folder %s is a git submodule whose files are not on this computer, so the app would go without them. Nothing was changed.", name).
				Then("Run `git submodule update --init --recursive`, then try again. If the app does not need it, list it in .gitignore.")
		}
		if gitDir, _ := gitDirsOf(dir); gitDir != "" {
			if err := s.checkRepository(ctx, findGit(ctx, dir)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *scanner) checkNotSparse(ctx context.Context, g git) error {
	if g.top == "" || !g.flag("core.sparsecheckout", false) {
		return nil
	}
	const next = "Run `git sparse-checkout disable`, or `git sparse-checkout add` with the app's whole folder, then try again."
	if !g.installed() {
		return api.Errorf(api.CodeInvalidInput, "This folder is in a sparse checkout, and without git there is no telling which of the app's files it leaves out. Nothing was changed.").
			Then("Put git on your PATH. %s", next)
	}
	listing, err := g.run(ctx, nil, "ls-files", "-z", "-t")
	if err != nil {
		return err
	}
	var absent []string
	for _, entry := range splitAtNUL(listing) {
		file, skipped := strings.CutPrefix(entry, "S ")
		if !skipped {
			continue
		}
		file = filepath.Join(g.dir, file)
		if _, err := os.Lstat(file); err == nil {
			continue
		}
		if name, ships := s.shipsAs(file, false); ships {
			absent = append(absent, name)
		}
	}
	if len(absent) == 0 {
		return nil
	}
	return api.Errorf(api.CodeInvalidInput, "Git's sparse checkout leaves %s out of this folder, and a deploy would delete what is missing from the app. Nothing was changed.", listed(absent)).
		Then(next)
}

// shipsAs returns the name in the app of a path on disk, and whether a deploy would send what is there.
func (s *scanner) shipsAs(onDisk string, isDir bool) (string, bool) {
	name, err := filepath.Rel(s.dir, onDisk)
	if err != nil || name == "." || !filepath.IsLocal(name) {
		return "", false
	}
	name = filepath.ToSlash(name)
	return name, !s.excluded(name, isDir)
}

// submodulesOf lists the folders below top that its .gitmodules names. It follows no link.
func submodulesOf(top string) (dirs []string) {
	for _, submodule := range readSettings(filepath.Join(top, ".gitmodules")).Section("submodule").Subsections {
		path := submodule.Option("path")
		dir := filepath.Join(top, path)
		if resolved, _ := filepath.EvalSymlinks(dir); filepath.IsLocal(path) && dir != top && resolved == dir {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// isUnfilled reports whether a folder has nothing but what git or the Finder puts there.
func isUnfilled(dir string) bool {
	entries, err := os.ReadDir(dir)
	return err == nil && !slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() != ".git" && entry.Name() != ".DS_Store" })
}
