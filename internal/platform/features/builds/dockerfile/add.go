package dockerfile

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/moby/buildkit/frontend/dockerfile/instructions"

	"github.com/ghosty/ghosty/internal/platform/infra/images"
	"github.com/ghosty/ghosty/internal/platform/infra/runner"
	"github.com/ghosty/ghosty/internal/problem"
)

// add is COPY, except that it downloads an address and unpacks an archive.
func (b *Build) add(ctx context.Context, s *Stage, command *instructions.AddCommand) error {
	plain := copying{SourcesAndDest: command.SourcesAndDest, chmod: command.Chmod, exclude: command.ExcludePatterns}
	if plain.intoFolder() {
		plain.DestPath += "/"
	}
	plain.SourcePaths = nil
	for _, pattern := range command.SourcePaths {
		address, _, _ := strings.Cut(pattern, "#")
		isWeb := strings.HasPrefix(pattern, "https://") || strings.HasPrefix(pattern, "http://")
		switch {
		case isWeb && strings.HasSuffix(address, ".git") || strings.HasPrefix(pattern, "git@") || !isWeb && strings.Contains(pattern, "://"):
			return unsupported("ADD from a git repository", "Use RUN git clone.")
		case isWeb:
			if err := b.download(ctx, s, pattern, plain, command); err != nil {
				return err
			}
			continue
		case command.Checksum != "":
			return unsupported("ADD --checksum for a file of the app's own", "Remove --checksum.")
		}
		sources, err := b.context.sources(pattern)
		if err != nil {
			return err
		}
		for _, source := range sources {
			unpacked := false
			if !source.isFolder && (command.Unpack == nil || *command.Unpack) {
				if unpacked, err = b.unpackOwn(ctx, s, source.real, s.absolute(plain.DestPath)); err != nil {
					return err
				}
			}
			if !unpacked {
				plain.SourcePaths = append(plain.SourcePaths, strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]").Replace(source.name))
			}
		}
	}
	if len(plain.SourcePaths)+len(plain.SourceContents) == 0 {
		return nil
	}
	return b.copy(ctx, s, plain)
}

// unpackOwn unpacks one of the app's files, if it is an archive.
func (b *Build) unpackOwn(ctx context.Context, s *Stage, name, destination string) (isArchive bool, err error) {
	file, err := b.context.Open(relative(name))
	if err != nil {
		return false, err
	}
	defer file.Close()
	archive, isArchive := openArchive(file)
	if !isArchive {
		return false, nil
	}
	digest, err := digestFile(b.context, name)
	if err != nil {
		return true, err
	}
	return true, b.step(ctx, s, []string{"unpack", digest, destination}, func(layer string) error {
		return b.stream(ctx, s, layer, destination, images.Entries(archive))
	})
}

// openArchive goes by content, as Docker does.
func openArchive(content io.Reader) (archive io.Reader, isTar bool) {
	archive, err := images.Decompress(content)
	if err != nil {
		return failing{err}, false
	}
	const magic, at = "ustar", 257
	unpacked := bufio.NewReader(archive)
	header, _ := unpacked.Peek(at + len(magic))
	if bytes.HasPrefix(header, []byte("\xfd7zXZ\x00")) {
		return failing{errXZ}, true
	}
	return unpacked, len(header) > at && string(header[at:]) == magic
}

var errXZ error = &problem.Problem{Cause: "Ghosty does not support unpacking xz with ADD.", Next: "COPY the archive, and RUN tar -xf on it."}

type failing struct{ err error }

func (f failing) Read([]byte) (int, error) { return 0, f.err }

// stream writes a layer of entries that are read as they come, below a folder of the stage.
func (b *Build) stream(ctx context.Context, s *Stage, layer, destination string, entries func(func(runner.Entry, error) bool)) error {
	onto, err := b.openStage(ctx, s)
	if err != nil {
		return err
	}
	defer onto.close()
	place := func(name string, isFolder bool) (string, error) {
		folder, file := path.Split(path.Join(destination, name))
		if isFolder {
			folder, file = folder+file, ""
		}
		real, err := onto.resolve(folder)
		return relative(path.Join(real, file)), err
	}
	return b.Runner.WriteLayer(ctx, b.App, layer, func(yield func(runner.Entry, error) bool) {
		for entry, err := range b.Guard(entries) {
			if err == nil {
				entry.Path, err = place(entry.Path, entry.Mode.IsDir())
			}
			if err == nil && entry.LinkTo != "" {
				entry.LinkTo, err = place(entry.LinkTo, false)
			}
			if (err != nil || entry.Path != ".") && !yield(entry, err) {
				return
			}
		}
	})
}

// download adds a file from the web. Without a checksum it is asked for in every build, and read only if it has changed.
func (b *Build) download(ctx context.Context, s *Stage, address string, c copying, command *instructions.AddCommand) error {
	chmod, err := parseChmod(cmp.Or(c.chmod, "600"))
	if err != nil {
		return err
	}
	if command.Checksum != "" && !strings.HasPrefix(command.Checksum, "sha256:") {
		return unsupported("that kind of checksum", "Write it as --checksum=sha256:DIGEST.")
	}
	var response *http.Response
	get := func() (err error) {
		if response == nil {
			response, err = b.get(ctx, address)
		}
		return err
	}
	defer func() {
		if response != nil {
			response.Body.Close()
		}
	}()
	version := command.Checksum
	if version == "" {
		if err := get(); err != nil {
			return err
		}
		version = cmp.Or(response.Header.Get("ETag")+response.Header.Get("Last-Modified"), b.ID)
	}

	onto, err := b.openStage(ctx, s)
	if err != nil {
		return err
	}
	defer onto.close()
	target, unpack := s.absolute(c.DestPath), command.Unpack != nil && *command.Unpack
	if parsed, err := url.Parse(address); err == nil && !unpack && (c.intoFolder() || onto.isFolder(target)) {
		target = path.Join(target, cmp.Or(strings.Trim(path.Base(parsed.Path), "/."), "__unnamed__"))
	}
	return b.step(ctx, s, []string{"download", address, version, command.Checksum, target, c.chmod, fmt.Sprint(unpack)}, func(layer string) error {
		if err := get(); err != nil {
			return err
		}
		hash := sha256.New()
		content := io.TeeReader(response.Body, hash)
		return b.stream(ctx, s, layer, target, func(yield func(runner.Entry, error) bool) {
			if !unpack && !yield(runner.Entry{Mode: chmod(fs.FileMode(0o600)), Exact: true, Content: content}, nil) {
				return
			}
			if unpack {
				archive, _ := openArchive(content)
				for entry, err := range images.Entries(archive) {
					if !yield(entry, err) {
						return
					}
				}
			}
			if _, err := io.Copy(io.Discard, content); err != nil {
				yield(runner.Entry{}, err)
			} else if got := fmt.Sprintf("sha256:%x", hash.Sum(nil)); command.Checksum != "" && got != command.Checksum {
				yield(runner.Entry{}, problem.Errorf("What was downloaded has the checksum %s, and not the one that ADD names.", got).Then("Find out why the file changed before you correct --checksum."))
			}
		})
	})
}

// get quotes no address in its errors, since an ARG may have put a secret there.
func (b *Build) get(ctx context.Context, address string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	var response *http.Response
	if err == nil {
		response, err = b.Client.Do(request)
	}
	if failed, ok := err.(*url.Error); ok {
		err = failed.Err
	}
	if err == nil && response.StatusCode != http.StatusOK {
		response.Body.Close()
		err = fmt.Errorf("the answer was %d", response.StatusCode)
	}
	if err != nil {
		return nil, problem.Errorf("ADD could not download its file: %.300s.", err).Then("Correct the address, or put the file in the app's folder and COPY it.")
	}
	return response, nil
}
