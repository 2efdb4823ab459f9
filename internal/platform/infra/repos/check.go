package repos

import (
	"context"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/gitobj"
)

// totals is what a file or a folder amounts to once unpacked.
type totals struct {
	size         int64
	files, depth int32
	// pointer is the path, from here, of a pointer of Git LFS. History may hold one, but no version that is deployed.
	pointer string
}

const (
	maxName       = 255
	maxLinkTarget = 1024
)

func tooLarge(format string, args ...any) error {
	return api.Errorf(api.CodeTooLarge, format, args...).
		Then("List large or generated files in .gitignore. An app keeps its data in its database or file storage, not in its code.")
}

// checkTree holds a version of the code to the limits, and makes it the upload's Files.
func (u *upload) checkTree(ctx context.Context, id gitobj.ID) error {
	// A remembered tree may be another app's, so this one is looked up whatever measure knows.
	if _, err := u.objects.tree(id); isMissing(err) {
		return objectsMissing()
	} else if err != nil {
		return err
	}
	sum, err := u.measure(ctx, "", gitobj.File{Mode: filemode.Dir, ID: id}, 0)
	if err == nil && sum.pointer != "" {
		err = pointerInPlaceOf(sum.pointer)
	}
	u.Files = treeFS{u.objects, id}
	return err
}

// checkHistory checks the commits that to has and from lacks, and reports whether to descends from from.
func (u *upload) checkHistory(ctx context.Context, from, to gitobj.ID) (descends bool, err error) {
	if _, err := u.objects.commit(to); isMissing(err) {
		return false, objectsMissing()
	}
	ids, err := commitsBetween(u.command(ctx, "rev-list"), from, to)
	if err != nil {
		return false, err
	}
	descends = from.IsZero() || from == to
	for _, id := range ids {
		commit, err := u.objects.commit(id)
		if err != nil {
			return false, err
		}
		if _, err := u.measure(ctx, "", gitobj.File{Mode: filemode.Dir, ID: commit.Tree}, 0); err != nil {
			return false, err
		}
		for _, parent := range commit.Parents {
			descends = descends || parent == from
		}
	}
	return descends, nil
}

// measure checks a file or folder. Because it remembers, an edit costs only the trees above it,
// and a tree that repeats itself a billion times is refused after a few steps.
func (u *upload) measure(ctx context.Context, path string, file gitobj.File, depth int) (sum totals, err error) {
	sum, known := u.measured.Get(file)
	switch {
	case depth+int(sum.depth) > u.limits.depth:
		return sum, tooLarge("The code has folders nested more than %d deep.", u.limits.depth)
	case known:
		return sum, nil
	case file.IsDir():
		sum, err = u.measureTree(ctx, path, file.ID, depth)
	case file.Mode == filemode.Submodule:
		err = api.Errorf(api.CodeInvalidInput, "%q is a git submodule, whose files the server cannot fetch.", path).
			Then("Use `ghosty deploy`, which sends the files themselves.")
	default:
		sum, err = u.measureFile(path, file)
	}
	if err == nil {
		u.measured.Add(file, sum)
	}
	return sum, err
}

func (u *upload) measureFile(path string, file gitobj.File) (totals, error) {
	size, err := u.objects.size(file.ID)
	switch {
	case err != nil:
	case size > u.limits.fileSize:
		err = tooLarge("%q is larger than the limit of %d MB for one file.", path, u.limits.fileSize>>20)
	case file.Mode == filemode.Symlink && (size == 0 || size > maxLinkTarget):
		err = api.Errorf(api.CodeInvalidInput, "The link %q does not point to a usable path.", path).Then("Remove it or point it elsewhere.")
	default:
		var isPointer bool
		if isPointer, err = u.isPointer(file.ID, size); isPointer {
			return totals{size: size, pointer: "."}, err
		}
	}
	return totals{size: size}, err
}

func (u *upload) measureTree(ctx context.Context, path string, id gitobj.ID, depth int) (sum totals, err error) {
	if err := ctx.Err(); err != nil {
		return sum, err
	}
	entries, err := u.objects.tree(id)
	if err != nil {
		return sum, err
	}
	if len(entries) == 0 && depth > 0 {
		return sum, api.Errorf(api.CodeInvalidInput, "%q is an empty folder, which git itself would not store.", path).Then("Use `ghosty deploy`.")
	}
	if path != "" {
		path += "/"
	}
	for _, entry := range entries {
		if !gitobj.Travels(entry.Name) || len(entry.Name) > maxName {
			return sum, api.Errorf(api.CodeInvalidInput, "%.300q cannot be part of an app's code or its history.", path+entry.Name).
				Then("Use `ghosty deploy`, which leaves out .env files, node_modules, .git and .ghosty. Store secret values with `ghosty secrets set`.")
		}
		inner, err := u.measure(ctx, path+entry.Name, entry.File, depth+1)
		if err != nil {
			return sum, err
		}
		sum = totals{sum.size + inner.size, sum.files + inner.files + 1, max(sum.depth, inner.depth+1), sum.pointer}
		if inner.pointer != "" {
			sum.pointer = strings.TrimSuffix(entry.Name+"/"+inner.pointer, "/.")
		}
		if int(sum.files) > u.limits.files {
			return sum, tooLarge("The code has more than %d files and folders.", u.limits.files)
		}
		if sum.size > u.limits.codeSize {
			return sum, tooLarge("The code is larger than the limit of %d MB.", u.limits.codeSize>>20)
		}
	}
	return sum, nil
}
