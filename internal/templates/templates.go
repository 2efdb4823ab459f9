// Package templates holds the starter apps.
package templates

import (
	"errors"
	"io/fs"
)

// Default is the template used when none is named.
const Default = "node"

// Template describes a starter app.
type Template struct {
	Name        string `json:"name"`
	Description string `json:"description"`
}

func List() []Template                            { return nil }
func FS(name, appName string) (fs.FS, error)      { return nil, errors.ErrUnsupported }
func Write(dir, name, appName string) error       { return errors.ErrUnsupported }
func Adopt(dir, appName string) ([]string, error) { return nil, errors.ErrUnsupported }
