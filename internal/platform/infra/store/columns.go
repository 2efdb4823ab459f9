package store

import (
	"crypto/rand"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"strings"
	"time"
)

// NewID returns a random id such as app-k3v9x2mqp7rt4wza: lower-case letters, digits and one dash.
func NewID(kind string) string { return kind + "-" + strings.ToLower(rand.Text()[:16]) }

// Time is a moment in milliseconds since 1970. Zero means never.
type Time int64

// Now is the current time.
func Now() Time { return TimeOf(time.Now()) }

// TimeOf converts a time for storage.
func TimeOf(t time.Time) Time { return Time(t.UnixMilli()) }

// Add returns the time d later.
func (t Time) Add(d time.Duration) Time { return t + Time(d.Milliseconds()) }

// Time converts back, to UTC. Never becomes the zero time.
func (t Time) Time() time.Time {
	if t == 0 {
		return time.Time{}
	}
	return time.UnixMilli(int64(t)).UTC()
}

// JSON is a TEXT column that holds V as JSON.
type JSON[T any] struct{ V T }

// AsJSON wraps a value for a JSON column.
func AsJSON[T any](v T) JSON[T] { return JSON[T]{v} }

// Value implements driver.Valuer.
func (j JSON[T]) Value() (driver.Value, error) {
	text, err := json.Marshal(j.V)
	return string(text), err
}

// Scan implements sql.Scanner.
func (j *JSON[T]) Scan(column any) error {
	var text sql.NullString
	if err := text.Scan(column); err != nil || !text.Valid {
		return err
	}
	return json.Unmarshal([]byte(text.String), &j.V)
}
