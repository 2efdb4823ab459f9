package kubernetes

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/ghosty/ghosty/internal/platform/infra/runner"
	"github.com/ghosty/ghosty/internal/platform/infra/runner/disk"
	"github.com/ghosty/ghosty/internal/platform/infra/runner/kubernetes/image"
	"github.com/ghosty/ghosty/internal/platform/infra/runner/kubernetes/pod"
)

// maxCodeLayers keeps an image below the 127 layers that runtimes mount. A taller stack is pushed as one layer.
const maxCodeLayers = 80

// pushImage puts what changes least at the bottom: this program, the toolchains, the code, and what is the pod's own.
func (r *Runner) pushImage(ctx context.Context, p *plan) (string, error) {
	code, err := r.OpenLayers(ctx, p.Owner, p.Code...)
	if err != nil {
		return "", err
	}
	defer code.Close()

	layers := []image.Layer{image.Program()}
	for _, tool := range p.Tools {
		// The server's own image is built on the same base, so what it has in /usr the pod has too.
		if tool.Root != "" && !strings.HasPrefix(tool.Root+"/", "/usr/") {
			layers = append(layers, image.Layer{Key: identify(tool.Root), Fill: func(archive *image.Archive) error {
				return archive.Copy(tool.Root, os.DirFS(tool.Root))
			}})
		}
	}
	if len(p.layers) > maxCodeLayers {
		layers = append(layers, image.Layer{Fill: func(archive *image.Archive) error {
			archive.User = p.user
			return archive.Copy(runner.CodeFolder, code)
		}})
	} else {
		for _, folder := range p.layers {
			layers = append(layers, codeLayer(folder, p.user))
		}
	}
	own := image.Layer{Fill: func(archive *image.Archive) error { return p.addOwnFiles(archive, code) }}
	return r.images.Push(ctx, p.Owner, append(layers, own)...)
}

// identify tells a folder that never changes from one that is later made at the same path.
func identify(folder string) string {
	info, err := os.Stat(folder)
	if err != nil {
		return ""
	}
	return fmt.Sprint(folder, " ", info.ModTime().UnixNano())
}

func codeLayer(folder string, user int) image.Layer {
	return image.Layer{Key: identify(folder), Fill: func(archive *image.Archive) error {
		changes, err := disk.Portable{}.ListChanges(folder, image.Everything)
		if err != nil {
			return err
		}
		archive.User = user
		return archive.Tree(runner.CodeFolder, os.DirFS(folder), changes)
	}}
}

// addOwnFiles names the pod's user, and makes every mount point a real folder, whatever links the code has on the way.
func (p *plan) addOwnFiles(archive *image.Archive, code fs.FS) error {
	for _, file := range [][2]string{
		{"/etc/passwd", fmt.Sprintf("root:x:0:0::/root:/bin/sh\napp:x:%d:%[1]d::%s:/bin/sh\n", p.user, homeFolder)},
		{"/etc/group", fmt.Sprintf("root:x:0:\napp:x:%d:\n", p.user)},
	} {
		if err := archive.File(file[0], 0o644, int64(len(file[1])), strings.NewReader(file[1])); err != nil {
			return err
		}
	}
	archive.User = p.user
	for _, folder := range append([]string{"."}, p.command.Mounts...) {
		at := runner.CodeFolder
		for part := range strings.SplitSeq(folder, "/") {
			at = path.Join(at, part)
			if err := archive.Folder(at); err != nil {
				return err
			}
		}
	}
	for _, folder := range p.command.Scratch {
		if info, err := fs.Lstat(code, folder); err != nil || !info.IsDir() {
			continue
		}
		seed, err := fs.Sub(code, folder)
		if err != nil {
			return err
		}
		if err := archive.Copy(path.Join(pod.SeedFolder, folder), seed); err != nil {
			return err
		}
	}
	return nil
}
