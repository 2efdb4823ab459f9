package backup

import (
	"os"
	"slices"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/hosts"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

// layout is the version of an archive's sections and of its manifest. Raise it with any change that an earlier
// Ghosty would restore wrongly, and go on reading the earlier layouts.
const layout = 1

// Manifest is what a restore must know before it starts.
type Manifest struct {
	Layout      int       `json:"layout"`
	Version     string    `json:"version"`
	StoreFormat int64     `json:"store_format"`
	TakenAt     time.Time `json:"taken_at"`
	Server
	Apps      int        `json:"apps"`
	Databases []Database `json:"databases"`
	// HostTools are the folders of toolchains outside the data folder that the releases run with.
	HostTools []string `json:"host_tools"`
}

// Server is what a server keeps beside its store.
type Server struct {
	ID         string      `json:"server_id"`
	Names      hosts.Names `json:"names"`
	SecretsKey []byte      `json:"secrets_key"`
	// Isolated says that apps ran in a sandbox.
	Isolated bool `json:"isolated"`
	// Toolchains is the absolute path of the downloaded toolchains.
	Toolchains string `json:"toolchains"`
}

// Database is what it takes to load an app's database, before the store that names it can be read.
type Database struct {
	ID    string            `json:"id"`
	AppID string            `json:"app_id"`
	Kind  store.DatasetKind `json:"kind"`
	// Password is that of its PostgreSQL role, sealed.
	Password []byte `json:"sealed_password,omitempty"`
}

func (d Database) dataset() store.Dataset {
	dataset := store.Dataset{ID: d.ID, Kind: d.Kind, Password: d.Password}
	dataset.AppID = d.AppID
	return dataset
}

// CheckVersion fails unless this version can restore a backup.
func (m Manifest) CheckVersion() error {
	if m.Layout > layout || store.CheckFormat(m.StoreFormat) != nil {
		return api.Errorf(CodeUnusable, "That backup was made by a newer Ghosty, version %.40s.", m.Version).Then("Install that version or a later one, then restore it.")
	}
	return nil
}

// MissingTools lists the toolchains' folders that the releases need and this machine lacks.
func (m Manifest) MissingTools() []string {
	return slices.DeleteFunc(slices.Clone(m.HostTools), func(folder string) bool {
		_, err := os.Stat(folder)
		return err == nil
	})
}
