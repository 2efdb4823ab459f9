package deploys

import (
	"context"
	"slices"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

const (
	sourcePrefix = "src-"
	// maxSourceLayers bounds a stack, since every file that an app opens is looked for in each layer.
	maxSourceLayers = 6
	// maxSquashed is how many changed files are worth keeping as one layer on the old base, rather than starting a new base.
	maxSquashed = 500
)

// writeSource returns the layers of the deploy's commit: those of the app's last build, and one more for what changed.
func (j *job) writeSource(ctx context.Context) ([]store.SourceLayer, error) {
	below, err := j.lastSource(ctx)
	if err != nil {
		return nil, err
	}
	commit := j.deploy.Commit
	if at := slices.IndexFunc(below, func(layer store.SourceLayer) bool { return layer.Commit == commit }); at >= 0 {
		return below[:at+1], nil
	}
	squash, err := j.mustSquash(ctx, below)
	if err != nil {
		return nil, err
	}
	if squash {
		changes, err := j.Repos.Diff(ctx, j.app.ID, below[0].Commit, commit)
		if err != nil {
			return nil, err
		}
		if below = below[:1]; len(changes) > maxSquashed {
			below = nil
		}
	}

	// A layer is named for the two commits it lies between, so two deploys that make the same one agree on its content.
	from, name := "", sourcePrefix+commit[:16]
	if len(below) > 0 {
		from = below[len(below)-1].Commit
		name += "-" + from[:16]
	}
	err = j.Layers.WriteLayer(ctx, j.app.ID, name, j.Repos.Entries(ctx, j.app.ID, from, commit))
	return append(below, store.SourceLayer{Name: name, Commit: commit}), err
}

// mustSquash reports whether the layers above the base have to give way to one. Besides their number, a new file calls
// for that: one of them may have deleted its folder, which would go on hiding the dependencies that are installed there.
func (j *job) mustSquash(ctx context.Context, below []store.SourceLayer) (bool, error) {
	switch {
	case len(below) >= maxSourceLayers:
		return true, nil
	case len(below) < 2:
		return false, nil
	}
	changes, err := j.Repos.Diff(ctx, j.app.ID, below[len(below)-1].Commit, j.deploy.Commit)
	return slices.ContainsFunc(changes, func(change api.FileChange) bool { return change.Status == api.FileAdded }), err
}

// lastSource returns the source layers of the app's latest build, or none if one of them is gone.
func (j *job) lastSource(ctx context.Context) ([]store.SourceLayer, error) {
	recent, err := j.DB.RecentBuilds(ctx, j.app.ID, 1)
	if err != nil || len(recent) == 0 {
		return nil, err
	}
	source := recent[0].Build.V.Source
	if whole, err := j.hasLayers(ctx, j.app.ID, layerNames(source)); !whole {
		return nil, err
	}
	return source, nil
}

func layerNames(source []store.SourceLayer) (names []string) {
	for _, layer := range source {
		names = append(names, layer.Name)
	}
	return names
}
