package codesync

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/gitobj"
)

// ownCommits returns a clone's HEAD if it has commits after the base, and they may leave this computer.
func (s *upload) ownCommits(ctx context.Context, scanner *scanner) (string, error) {
	if !s.isClone || s.in.Preview != "" || s.holdBack != "" || s.base.head == s.base.commit {
		return "", nil
	}
	names, err := s.git.pathsIn(ctx, s.base.ownRange()...)
	if err != nil {
		return "", err
	}
	for _, name := range names {
		if pattern, err := scanner.ignoredBy(name); err != nil {
			return "", err
		} else if pattern != nil || !gitobj.Travels(name) {
			s.holdBack = "they hold " + name + ", which is never shipped"
			return "", nil
		}
	}
	return s.base.head, nil
}

// ownRange names, for git, the commits of a clone that the base lacks.
func (b base) ownRange() []string {
	if b.commit == "" {
		return []string{b.head, "--"}
	}
	return []string{b.head, "^" + b.commit, "--"}
}

// pack writes what the server lacks to a temporary file, so that a file which cannot be read stops the deploy before it starts.
func (s *upload) pack(ctx context.Context, scanner *scanner, trees map[gitobj.ID][]byte) (*os.File, error) {
	has := map[gitobj.ID]bool{}
	if !s.everything && len(s.base.files) > 0 {
		_, baseTrees := s.base.files.Trees()
		for id := range baseTrees {
			has[id] = true
		}
		for _, file := range s.base.files {
			has[file.ID] = true
		}
	}
	var objects []gitobj.Object
	add := func(id gitobj.ID, object gitobj.Object) {
		if !has[id] {
			has[id] = true
			objects = append(objects, object)
		}
	}

	if s.in.Parent != "" {
		stop, err := s.addOwnObjects(ctx, add)
		if err != nil {
			return nil, err
		}
		defer stop()
	}
	for id, tree := range trees {
		add(id, gitobj.Literal(plumbing.TreeObject, tree))
	}
	for _, file := range scanner.found {
		add(file.ID, func() (plumbing.ObjectType, []byte, error) {
			content, err := s.reread(ctx, file)
			return plumbing.BlobObject, content, err
		})
	}

	pack, err := s.root.Create(s.tempName())
	if err != nil {
		return nil, fmt.Errorf("pack changes: %w", err)
	}
	if len(objects) == 0 {
		return pack, nil
	}
	if err := gitobj.WritePack(pack, objects); err != nil {
		pack.Close()
		return nil, err
	}
	return pack, nil
}

// reread returns the content that the scan found, or errChanging.
func (w *workdir) reread(ctx context.Context, file *foundFile) ([]byte, error) {
	content, err := w.content(file.path, file.mode)
	if err != nil {
		return nil, unreadable(err)
	}
	for _, version := range [][]byte{file.Stamp.LineEnds.convert(content), content} {
		if gitobj.BlobID(version) == file.ID {
			return version, ctx.Err()
		}
	}
	delete(w.cache.Seen, file.path)
	return nil, errChanging
}

// addOwnObjects offers the objects of a clone's own commits, which one git process reads until it is stopped.
func (s *upload) addOwnObjects(ctx context.Context, add func(gitobj.ID, gitobj.Object)) (stop func(), err error) {
	listing, err := s.git.run(ctx, nil, append([]string{"rev-list", "--objects", "--no-object-names"}, s.base.ownRange()...)...)
	if err != nil {
		return nil, err
	}
	cmd := s.git.command(ctx, "cat-file", "--batch")
	questions, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("run git: %w", err)
	}
	answers := bufio.NewReader(stdout)
	for id := range strings.FieldsSeq(listing) {
		add(plumbing.NewHash(id), func() (plumbing.ObjectType, []byte, error) {
			fmt.Fprintln(questions, id)
			return readObject(answers)
		})
	}
	return func() {
		cmd.Process.Kill()
		cmd.Wait()
	}, nil
}

// readObject reads one answer of git cat-file --batch.
func readObject(answers *bufio.Reader) (plumbing.ObjectType, []byte, error) {
	var id, kindName string
	var size int
	if _, err := fmt.Fscanln(answers, &id, &kindName, &size); err != nil {
		return 0, nil, fmt.Errorf("read git object %s: %w", id, err)
	}
	if size > api.MaxFileSize {
		return 0, nil, tooLarge("A commit holds a file of %d MB, and the limit is %d MB.", size>>20, api.MaxFileSize>>20)
	}
	kind, err := plumbing.ParseObjectType(kindName)
	data := make([]byte, size+len("\n"))
	if err == nil {
		_, err = io.ReadFull(answers, data)
	}
	return kind, data[:size], err
}
