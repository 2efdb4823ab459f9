package release

import "path"

// What an app persists is in its file storage, below PersistFolder. The release's top layer has a link in place of each
// such path, which leads there through StorageMount. With links, SQLite puts a file's -wal beside the real file, a rename
// between two kept folders works, and no runner has to mount a path that the app can change.
const (
	PersistFolder = ".persist"
	// StorageMount is where the code folder shows the file storage.
	StorageMount = ".ghosty/storage"
)

// Kept is a folder or file of the code folder that is writable and outlives deploys.
type Kept struct {
	Path   string `json:"path"`
	Folder bool   `json:"folder,omitempty"`
}

// Stored is its path in the app's file storage.
func (k Kept) Stored() string { return path.Join(PersistFolder, k.Path) }

// Shipped returns the layers as the build left them, before links took the place of what persists.
func (r Release) Shipped() []string {
	if len(r.Persist) == 0 {
		return r.Layers
	}
	if container := r.Container(); container != nil {
		return []string{container.Seed}
	}
	return r.Layers[:len(r.Layers)-1]
}
