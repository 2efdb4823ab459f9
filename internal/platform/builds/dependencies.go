package builds

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/ghosty/ghosty/internal/buildplan"
	"github.com/ghosty/ghosty/internal/platform/logs"
	"github.com/ghosty/ghosty/internal/platform/runner"
	"github.com/ghosty/ghosty/internal/platform/store"
)

// dependencies settles the version of Node and returns the layers of the plan's installs, making those that are missing.
func (b *build) dependencies(ctx context.Context) ([]string, error) {
	digests := make([]inputDigests, len(b.plan.Installs))
	for i, install := range b.plan.Installs {
		var err error
		if digests[i], err = b.digests(install); err != nil {
			return nil, fmt.Errorf("read install's inputs: %w", err)
		}
	}
	layers, found := b.reuse(ctx, digests)
	if found && b.suitsNode(layers) {
		b.say("The dependencies have not changed.")
		return layers, nil
	}

	if need, usesNode := b.plan.Needs(buildplan.Node); usesNode && !found {
		node, err := b.tools.Node(ctx, b.Log, need.Version)
		if err != nil {
			return nil, toolchainFailure(need, err)
		}
		b.use(buildplan.Node, node)
		// A lockfile tells in advance what would otherwise take a second install to learn.
		b.upgradeNode(ctx, b.source, b.plan.Installs...)
	}
	for len(digests) > 0 {
		layers, outgrown, err := b.installAll(ctx, digests)
		if err != nil || !outgrown {
			return layers, err
		}
	}
	return nil, nil
}

// reuse looks for the layers of an earlier build. It tries the later Nodes first, to find one that upgradeNode chose.
func (b *build) reuse(ctx context.Context, digests []inputDigests) (layers []string, found bool) {
	if b.Fresh || len(digests) == 0 {
		return nil, false
	}
	existing, _ := b.runner.ListLayers(ctx, b.App) // installAll asks again, and reports a failure.
	need, usesNode := b.plan.Needs(buildplan.Node)
	if !usesNode {
		return b.installed(ctx, existing, digests)
	}
	for _, node := range b.tools.Nodes(need.Version) {
		b.toolchains[buildplan.Node] = node
		if layers, found = b.installed(ctx, existing, digests); found {
			b.use(buildplan.Node, node)
			break
		}
	}
	return layers, found
}

// suitsNode reports whether these dependencies are known to need no later Node than they were installed with.
func (b *build) suitsNode(layers []string) bool {
	_, known := b.suited.Load(b.App + "/" + layers[len(layers)-1])
	return known
}

// installed returns the layers of the first len(digests) installs, if all of them are there and whole.
func (b *build) installed(ctx context.Context, existing []string, digests []inputDigests) ([]string, bool) {
	var layers []string
	for i, digest := range digests {
		made, found := b.lineage(b.plan.Installs[i], digest, layers, existing).latest(digest.all)
		if !found {
			return nil, false
		}
		layers = append(layers, made...)
	}
	for _, layer := range layers {
		if whole, err := b.runner.HasLayer(ctx, b.App, layer); err != nil || !whole {
			return nil, false
		}
	}
	return layers, true
}

// installAll runs the installs that have no layer. It stops early if what one installed needs a later Node.
func (b *build) installAll(ctx context.Context, digests []inputDigests) (layers []string, outgrown bool, err error) {
	// The build that this one waits for may install the same.
	if err := b.takeTurn(ctx); err != nil {
		return nil, false, err
	}
	existing, err := b.runner.ListLayers(ctx, b.App)
	if err != nil {
		return nil, false, fmt.Errorf("list layers: %w", err)
	}
	for i, install := range b.plan.Installs {
		if known, found := b.installed(ctx, existing, digests[:i+1]); found && !b.Fresh {
			b.say("Unchanged since an earlier build: %s", install.Command)
			layers = known
		} else {
			earlier := b.lineage(install, digests[i], layers, existing)
			layers = slices.Concat(layers, earlier.next(digests[i].all, install.Updates && !b.Fresh))
			if err := b.install(ctx, install, layers); err != nil {
				return nil, false, err
			}
			existing = append(existing, layers...)
		}
		files, err := b.runner.OpenLayers(ctx, b.App, layers...)
		if err != nil {
			return nil, false, fmt.Errorf("open dependencies: %w", err)
		}
		outgrown = b.upgradeNode(ctx, files, install)
		files.Close()
		if outgrown {
			return nil, true, nil
		}
	}
	if !b.nodeIsTooOld {
		b.suited.Store(b.App+"/"+layers[len(layers)-1], true)
	}
	return layers, false, nil
}

// install makes the last two of the layers.
func (b *build) install(ctx context.Context, install buildplan.Install, layers []string) error {
	code, result := layers[:len(layers)-1], layers[len(layers)-1]
	err := b.runner.WriteLayer(ctx, b.App, code[len(code)-1], func(yield func(runner.Entry, error) bool) {
		for _, input := range install.Inputs {
			more := true
			err := b.read(input, func(mode fs.FileMode, content io.Reader) error {
				more = yield(runner.Entry{Path: input.Path, Mode: mode, Content: content}, nil)
				return nil
			})
			if !more || err != nil && !yield(runner.Entry{}, err) {
				return
			}
		}
	})
	if err != nil {
		return fmt.Errorf("write install's inputs: %w", err)
	}
	b.say(logs.StepMark+"Installing: %s", install.Command)
	return b.run(ctx, step{stage: store.StageInstall, command: install.Command, env: b.installEnv(install), code: code, capture: result})
}

// installEnv is all the variables that an install gets but the server's. Any of them may change what it makes.
func (b *build) installEnv(install buildplan.Install) []string {
	return slices.Concat(install.Env, b.ownEnv())
}

// read passes an input's mode and content to use.
func (b *build) read(input buildplan.Input, use func(fs.FileMode, io.Reader) error) error {
	if input.Content != nil {
		return use(0o644, bytes.NewReader(input.Content))
	}
	file, err := b.source.Open(input.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if info.Mode()&0o100 != 0 {
		return use(0o755, file)
	}
	return use(0o644, file)
}

// inputDigests stands for all that an install reads, and for the settings among that.
type inputDigests struct{ all, settings string }

func (b *build) digests(install buildplan.Install) (d inputDigests, err error) {
	if d.all, err = b.digest(install.Inputs); err == nil {
		d.settings, err = b.digest(install.Settings)
	}
	return d, err
}

func (b *build) digest(inputs []buildplan.Input) (string, error) {
	all := sha256.New()
	for _, input := range inputs {
		err := b.read(input, func(mode fs.FileMode, content io.Reader) error {
			one := sha256.New()
			_, err := io.Copy(one, content)
			fmt.Fprintf(all, "%q %v %x\n", input.Path, mode, one.Sum(nil))
			return err
		})
		if err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("%.16x", all.Sum(nil)), nil
}
