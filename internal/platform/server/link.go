package server

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/identity"
)

// SignInLink returns a one-time link that signs a person in to the console. The server may be running or not.
func SignInLink(ctx context.Context, config Config, email string) (string, error) {
	data, err := filepath.Abs(config.Data)
	if err != nil {
		return "", err
	}
	folder := dataFolder(data)
	record, err := folder.readRecord()
	if errors.Is(err, fs.ErrNotExist) {
		return "", api.Errorf(api.CodeNotFound, "No Ghosty server has run on the data folder %s.", folder).Then("Name the server's folder with --data.")
	} else if err != nil {
		return "", err
	}
	db, err := folder.openStore(ctx, config.DatabaseURL)
	if err != nil {
		return "", err
	}
	defer db.Close()
	return identity.New(db, record.Names).SignInLink(ctx, email)
}
