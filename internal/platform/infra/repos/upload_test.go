package repos

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/gitobj"
)

// packer builds a pack object by object, so that it can hold what no client would send.
type packer struct{ objects []gitobj.Object }

func (p *packer) add(kind plumbing.ObjectType, data string) gitobj.ID {
	p.objects = append(p.objects, gitobj.Literal(kind, []byte(data)))
	return plumbing.ComputeHash(kind, []byte(data))
}

func (p *packer) blob(content string) gitobj.ID { return p.add(plumbing.BlobObject, content) }

// tree lists one object under each name.
func (p *packer) tree(mode string, id gitobj.ID, names ...string) gitobj.ID {
	var data strings.Builder
	for _, name := range names {
		fmt.Fprintf(&data, "%s %s\x00%s", mode, name, id[:])
	}
	return p.add(plumbing.TreeObject, data.String())
}

func (p *packer) nest(depth int, names ...string) gitobj.ID {
	tree := p.tree("100644", p.blob("x"), "a")
	for range depth {
		tree = p.tree("40000", tree, names...)
	}
	return tree
}

func (p *packer) change(t testing.TB, base string, tree gitobj.ID) Change {
	var pack bytes.Buffer
	check(t, gitobj.WritePack(&pack, p.objects))
	change := on(base)
	change.Tree, change.Pack = tree.String(), &pack
	return change
}

func TestBadUploadsAreRefused(t *testing.T) {
	named := func(name string) func(*packer) gitobj.ID {
		return func(p *packer) gitobj.ID { return p.tree("40000", p.tree("100644", p.blob("x"), name), "dir") }
	}
	absent := gitobj.BlobID([]byte("absent"))
	for name, test := range map[string]struct {
		build func(*packer) gitobj.ID
		want  api.Code
	}{
		"git's folder":      {named(".GIT"), api.CodeInvalidInput},
		"the parent folder": {named(".."), api.CodeInvalidInput},
		"a path as a name":  {named("a/b"), api.CodeInvalidInput},
		"an env file":       {named(".Env.local"), api.CodeInvalidInput},
		"the state folder":  {named(".ghosty"), api.CodeInvalidInput},
		"a long name":       {named(strings.Repeat("n", 256)), api.CodeInvalidInput},
		"a name twice":      {func(p *packer) gitobj.ID { return p.tree("100644", p.blob("x"), "a", "a") }, api.CodeInvalidInput},
		"a submodule":       {func(p *packer) gitobj.ID { return p.tree("160000", absent, "a") }, api.CodeInvalidInput},
		"an empty link":     {func(p *packer) gitobj.ID { return p.tree("120000", p.blob(""), "a") }, api.CodeInvalidInput},
		"a missing file":    {func(p *packer) gitobj.ID { return p.tree("100644", absent, "a") }, api.CodeObjectsMissing},
		"a file as the top": {func(p *packer) gitobj.ID { return p.blob("x") }, api.CodeObjectsMissing},
		"deep folders":      {func(p *packer) gitobj.ID { return p.nest(api.MaxDepth, "a") }, api.CodeTooLarge},
		"a billion files":   {func(p *packer) gitobj.ID { return p.nest(30, "a", "b") }, api.CodeTooLarge},
		"a large file":      {func(p *packer) gitobj.ID { return p.tree("100644", p.blob(strings.Repeat("x", 2<<20)), "a") }, api.CodeTooLarge},
		"a large sum":       {func(p *packer) gitobj.ID { return p.tree("100644", p.blob(strings.Repeat("x", 1<<20)), "a", "b", "c") }, api.CodeTooLarge},
		"a large stray":     {func(p *packer) gitobj.ID { p.blob(strings.Repeat("x", 17<<20)); return p.nest(0) }, api.CodeTooLarge},
	} {
		t.Run(name, func(t *testing.T) {
			s, p := newStore(t), &packer{}
			s.limits.fileSize, s.limits.codeSize = 1<<20, 2<<20
			_, err := s.Save(t.Context(), app, p.change(t, "", test.build(p)))
			wantCode(t, err, test.want)
			wantHead(t, s, "")
		})
	}
}

func TestAPackThatIsCutShortOrTooLongIsRefused(t *testing.T) {
	s, p := newStore(t), &packer{}
	tree := p.nest(api.MaxDepth-1, "a")
	change := p.change(t, "", tree)
	change.Pack.(*bytes.Buffer).Truncate(40)
	_, err := s.Save(t.Context(), app, change)
	wantCode(t, err, api.CodeInvalidInput)

	_, err = s.Save(t.Context(), app, p.change(t, "", tree))
	check(t, err)
	s.limits.upload = 40
	_, err = s.Save(t.Context(), app, p.change(t, "", tree))
	wantCode(t, err, api.CodeTooLarge)
}

func TestOneAppCannotShipAnothersObjects(t *testing.T) {
	s, p := newStore(t), &packer{}
	tree := p.nest(1, "a")
	_, err := s.Save(t.Context(), "app-other", p.change(t, "", tree))
	check(t, err)
	_, err = s.Save(t.Context(), app, Change{Source: api.Source{Tree: tree.String()}})
	wantCode(t, err, api.CodeObjectsMissing)
	p = &packer{}
	_, err = s.Save(t.Context(), app, p.change(t, "", p.tree("40000", tree, "copy")))
	wantCode(t, err, api.CodeObjectsMissing)
}

func TestAClonesOwnCommitsMustFollowMainAndPassTheChecks(t *testing.T) {
	s := newStore(t)
	head := save(t, s, on(""), "a=1").ID
	ship := func(file string, parents ...gitobj.ID) (Commit, error) {
		p := &packer{}
		own := gitobj.Commit{Tree: p.tree("100644", p.blob("own"), file), Parents: parents, AuthorName: "A", AuthorEmail: "owner@example.com", Time: time.Now()}
		parent := p.add(plumbing.CommitObject, string(own.Encode()))
		change := p.change(t, head, p.tree("100644", p.blob("last"), "a"))
		change.Parent = parent.String()
		return s.Save(t.Context(), app, change)
	}
	_, err := ship("a")
	wantCode(t, err, api.CodeFolderBehind)
	_, err = ship(".env", plumbing.NewHash(head))
	wantCode(t, err, api.CodeInvalidInput)
	_, err = ship("a", plumbing.NewHash(head))
	check(t, err)
	if log, _ := s.Log(t.Context(), app, head, 10); len(log) != 2 {
		t.Errorf("after the base: %+v", log)
	}
	fsck(t, s)
}

// BenchmarkOneLineEdit saves a change to one of 5,000 files in 100 folders.
func BenchmarkOneLineEdit(b *testing.B) {
	s, files := newStore(b), gitobj.Files{}
	var texts []string
	for i := range 5000 {
		path, content := fmt.Sprintf("src/%d/%d.js", i%100, i), fmt.Sprint("export default ", i)
		texts, files[path] = append(texts, path+"="+content), gitobj.File{Mode: filemode.Regular, ID: gitobj.BlobID([]byte(content))}
	}
	head := save(b, s, on(""), texts...).ID
	_, sent := files.Trees()
	for i := 0; b.Loop(); i++ {
		b.StopTimer()
		p := &packer{}
		files["src/0/0.js"] = gitobj.File{Mode: filemode.Regular, ID: p.blob(fmt.Sprint("edit ", i))}
		root, trees := files.Trees()
		for id, tree := range trees {
			if sent[id] == nil {
				p.add(plumbing.TreeObject, string(tree))
			}
		}
		change := p.change(b, head, root)
		b.StartTimer()
		commit, err := s.Save(b.Context(), app, change)
		check(b, err)
		head = commit.ID
	}
}
