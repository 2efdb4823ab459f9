package starters

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
	"unicode"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/gitignore"
	"github.com/ghosty/ghosty/internal/gitobj"
	"github.com/ghosty/ghosty/internal/templates"
)

const (
	maxDroppedFiles = 20_000
	// maxListing bounds what is read to list an archive, and so the memory that its entries take.
	maxListing = 32 << 20
	// These bound the work of applying .gitignore files, so they count what those leave out too.
	maxListedFiles, maxListedFolders = 100_000, 20_000
	maxName                          = 1024
	maxIgnoreText                    = 64 << 10
	ignoreTime                       = 30 * time.Second
)

func refusal(code api.Code, format string, args ...any) error {
	return api.Errorf(code, format+" Nothing was published.", args...).
		Then("Drop a folder, a .zip or one .html file that holds only the app's own code. A larger app can be deployed from a computer.")
}

// receive spools an upload to a file, which takes no memory however slowly it comes.
func receive(content io.Reader, spool *os.File) (size int64, err error) {
	size, err = io.Copy(spool, io.LimitReader(content, api.MaxDrop+1))
	if _, ours := errors.AsType[*os.PathError](err); ours {
		return 0, err
	} else if size > api.MaxDrop {
		return 0, refusal(api.CodeTooLarge, "The upload is larger than the limit of %d MB.", api.MaxDrop>>20)
	} else if err != nil || size == 0 {
		return 0, refusal(api.CodeInvalidInput, "The upload is empty, or broke off.")
	}
	return size, nil
}

// unpack writes into dir the files of an upload that a deploy would ship, and returns those that it left out.
// All that an archive declares is checked before any of it is written.
func unpack(ctx context.Context, fileName string, spool io.ReaderAt, size int64, dir string) (leftOut []string, err error) {
	if extension := strings.ToLower(path.Ext(fileName)); extension == ".html" || extension == ".htm" {
		return nil, create(filepath.Join(dir, "index.html"), io.NewSectionReader(spool, 0, size), 0o644)
	}
	listing := &boundedReader{spool, maxListing}
	archive, err := zip.NewReader(listing, size)
	if listing.left < 0 {
		return nil, refusal(api.CodeTooLarge, "The archive lists too many files.")
	} else if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, refusal(api.CodeInvalidInput, "The upload is neither a zip archive nor an HTML file.")
	}
	listing.left = 4 * api.MaxDrop // Entries may overlap, and so be read more than once.
	files, leftOut, err := choose(ctx, archive)
	if err != nil {
		return nil, err
	}
	for name, file := range files {
		content, err := file.Open()
		if err == nil {
			err = create(filepath.Join(dir, name), content, 0o644|file.Mode()&0o100)
		}
		if ctx.Err() != nil || errors.Is(err, syscall.ENOSPC) {
			return nil, errors.Join(ctx.Err(), err)
		} else if err != nil {
			return nil, refusal(api.CodeInvalidInput, "%.200q in the archive is damaged or encrypted, or its name cannot be used.", name)
		}
	}
	return leftOut, nil
}

type boundedReader struct {
	io.ReaderAt
	left int
}

func (r *boundedReader) ReadAt(p []byte, offset int64) (int, error) {
	if r.left -= len(p); r.left < 0 {
		return 0, errors.New("too much was read")
	}
	return r.ReaderAt.ReadAt(p, offset)
}

func create(name string, content io.Reader, mode fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

// choose returns an archive's files that ship, by their paths in the app. No link is among them.
func choose(ctx context.Context, archive *zip.Reader) (files map[string]*zip.File, leftOut []string, err error) {
	files, folders, skipped := map[string]*zip.File{}, map[string]bool{}, map[string]bool{}
	for _, file := range archive.File {
		name := strings.TrimPrefix(strings.ReplaceAll(file.Name, `\`, "/"), "./") // PowerShell writes backslashes.
		parts := strings.Split(name, "/")
		private := slices.IndexFunc(parts, gitobj.Private)
		switch {
		case name == "" || strings.HasSuffix(name, "/") || parts[0] == "__MACOSX" || path.Base(name) == ".DS_Store":
		case !fs.ValidPath(name) || !filepath.IsLocal(name) || len(parts) > api.MaxDepth || len(name) > maxName || strings.ContainsFunc(name, unicode.IsControl):
			return nil, nil, refusal(api.CodeInvalidInput, "The archive has the name %.200q, which is not a path inside it.", name)
		case private >= 0:
			skipped[parts[private]] = true
		case !file.Mode().IsRegular():
			skipped["the link "+path.Base(name)] = true
		case files[name] != nil:
			return nil, nil, refusal(api.CodeInvalidInput, "The archive has %.200q twice.", name)
		default:
			files[name] = file
			for folder := path.Dir(name); folder != "." && !folders[folder]; folder = path.Dir(folder) {
				folders[folder] = true
			}
		}
		if len(files) > maxListedFiles || len(folders) > maxListedFolders {
			return nil, nil, refusal(api.CodeTooLarge, "The upload lists more than %d files or %d folders.", maxListedFiles, maxListedFolders)
		}
	}
	files = withoutWrapper(files)

	ctx, cancel := context.WithTimeout(ctx, ignoreTime)
	defer cancel()
	room := int64(maxIgnoreText)
	ignored, size := gitignore.Matcher(ignoreFiles(maps.Clone(files), &room)), uint64(0)
	for name, file := range files {
		leaveOut := name != appconfig.FileName && ignored(name)
		if room < 0 || ctx.Err() != nil { // To go on with only some of the rules would store what the others keep out.
			return nil, nil, refusal(api.CodeTooLarge, "The .gitignore files take more than %d KB in all, or too long to apply.", maxIgnoreText>>10)
		} else if leaveOut {
			delete(files, name)
			top, _, _ := strings.Cut(name, "/")
			skipped["what .gitignore lists of "+top] = true
		} else if size += min(file.UncompressedSize64, api.MaxDrop+1); size > api.MaxDrop {
			return nil, nil, refusal(api.CodeTooLarge, "The files take more than the limit of %d MB once unpacked.", api.MaxDrop>>20)
		}
	}
	if len(files) == 0 {
		return nil, nil, refusal(api.CodeInvalidInput, "The upload has no file that can be part of an app.")
	} else if len(files) > maxDroppedFiles {
		return nil, nil, refusal(api.CodeTooLarge, "The upload has more than %d files.", maxDroppedFiles)
	}
	return files, slices.Sorted(maps.Keys(skipped)), nil
}

// withoutWrapper drops the folders that all the files are in.
func withoutWrapper(files map[string]*zip.File) map[string]*zip.File {
	inner, wrapper := map[string]*zip.File{}, ""
	for name, file := range files {
		top, rest, deeper := strings.Cut(name, "/")
		if !deeper || wrapper != "" && top != wrapper {
			return files
		}
		inner[rest], wrapper = file, top
	}
	if len(inner) == 0 {
		return files
	}
	return withoutWrapper(inner)
}

// ignoreFiles reads an archive's .gitignore files, and leaves room negative if they need more. Where the top has none, adoption's own applies.
func ignoreFiles(files map[string]*zip.File, room *int64) func(string) []byte {
	return func(name string) []byte {
		if files[name] == nil {
			if template, err := templates.FS("static", "app"); name == ".gitignore" && err == nil {
				return template[name].Data
			}
			return nil
		}
		var text bytes.Buffer
		if content, err := files[name].Open(); err == nil { // A damaged one is refused when it is unpacked.
			n, _ := io.CopyN(&text, content, *room+1)
			*room -= n
		}
		return text.Bytes()
	}
}

func describeLeftOut(names []string) api.Warning {
	const shown = 8
	text := strings.Join(names[:min(len(names), shown)], ", ")
	if len(names) > shown {
		text += fmt.Sprintf(" and %d more", len(names)-shown)
	}
	warning := api.Warning{Code: "LEFT_OUT", Text: "Not stored: " + text + ".", Next: "Ghosty installs packages itself."}
	if strings.Contains(strings.Join(names, " "), ".env") {
		warning.Next = "If the app needs the values in a .env file, add them under Secrets."
	}
	return warning
}
