package builds

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"runtime"
	"slices"

	"github.com/ghosty/ghosty/internal/buildplan"
)

// An install leaves two layers. "inputs-DIGEST" holds the files that it read, and "deps-KEY-NUMBER-BASE-DIGEST" what it wrote.
// KEY covers the command, its settings, the toolchain and the installs before it. NUMBER counts the installs of one
// key: a layer in use cannot be replaced, so the latest stands for its digest. BASE is the number of the install that
// this one updated, or 0 if it started from nothing. A base has no base, so a stack stays short.

// maxUpdates bounds how far the dependencies may drift from their base, since each update repeats the ones before it.
const maxUpdates = 10

// lineage is the installs of one key that are still kept, latest first.
type lineage struct {
	prefix   string
	installs []installation
}

type installation struct {
	number, base int
	digest       string
}

const installationFormat = "%d-%d-%s"

// lineage finds, among an app's layers, those of an install that runs over the layers below.
func (b *build) lineage(install buildplan.Install, digests inputDigests, below, existing []string) lineage {
	toolchain := b.toolchains[install.Language]
	key := fmt.Appendf(nil, "%q", slices.Concat(
		[]string{runtime.GOOS, runtime.GOARCH, toolchain.Version, toolchain.Tool.Root, install.Command, digests.settings},
		b.installEnv(install), below,
	))
	l := lineage{prefix: fmt.Sprintf("deps-%.16x-", sha256.Sum256(key))}
	for _, layer := range existing {
		var found installation
		if _, err := fmt.Sscanf(layer, l.prefix+installationFormat, &found.number, &found.base, &found.digest); err == nil {
			l.installs = append(l.installs, found)
		}
	}
	slices.SortFunc(l.installs, func(a, b installation) int { return cmp.Compare(b.number, a.number) })
	return l
}

// latest returns the layers that the last install of some inputs left.
func (l lineage) latest(digest string) (layers []string, found bool) {
	at := slices.IndexFunc(l.installs, func(i installation) bool { return i.digest == digest })
	if at < 0 {
		return nil, false
	}
	return l.stack(l.installs[at])
}

// next names the layers of a new install. It makes the last two, and starts from the one before them, if any.
func (l lineage) next(digest string, mayUpdate bool) []string {
	made := installation{number: 1, digest: digest}
	if len(l.installs) > 0 {
		made.number += l.installs[0].number
	}
	whole := slices.IndexFunc(l.installs, func(i installation) bool { return i.base == 0 })
	if mayUpdate && whole >= 0 && made.number-l.installs[whole].number <= maxUpdates {
		made.base = l.installs[whole].number
	}
	layers, _ := l.stack(made)
	return layers
}

// stack lists an install's layers, lowest first. It fails if its base is gone.
func (l lineage) stack(i installation) (layers []string, found bool) {
	if i.base != 0 {
		at := slices.IndexFunc(l.installs, func(base installation) bool { return base.number == i.base })
		if at < 0 {
			return nil, false
		}
		layers = append(layers, l.layer(l.installs[at]))
	}
	return append(layers, "inputs-"+i.digest, l.layer(i)), true
}

func (l lineage) layer(i installation) string {
	return l.prefix + fmt.Sprintf(installationFormat, i.number, i.base, i.digest)
}
