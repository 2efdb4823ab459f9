package blocks

import (
	"errors"
	"io/fs"
)

// addElsewhere copies a SQLite database that cannot be opened here, and then its journals, as a power cut would leave them.
// If no try gives files that belong together, they all stay as they were last recorded.
func (r *recording) addElsewhere(name string) error {
	if _, err := r.tx.Exec("SAVEPOINT elsewhere"); err != nil {
		return err
	}
	defer r.tx.Exec("RELEASE elsewhere")
	r.journals[name+"-wal"], r.journals[name+"-journal"], r.journals[name+"-shm"] = true, true, true
	for range 2 * tries {
		if fits, err := r.tryElsewhere(name); fits || err != nil {
			return err
		}
	}
	r.Unsettled = name
	_, err := r.tx.Exec("ROLLBACK TO elsewhere")
	return err
}

// tryElsewhere reports whether its copies belong together. Until a log begins again, which changes its header, it holds
// every page that was written to the database meanwhile. With no log, the database must not have changed.
func (r *recording) tryElsewhere(name string) (fits bool, err error) {
	before, err := r.root.Stat(name)
	if err != nil {
		return false, err
	}
	header := r.logHeader(name)
	if _, err := r.tryFile(name, false); err != nil {
		return false, err
	}
	for _, journal := range []string{name + "-wal", name + "-journal"} {
		if _, err = r.tryFile(journal, false); errors.Is(err, fs.ErrNotExist) {
			err = r.forget(journal)
		}
		if err != nil {
			return false, err
		}
	}
	after, err := r.root.Stat(name)
	unchanged := err == nil && after.Size() == before.Size() && after.ModTime().Equal(before.ModTime())
	return r.logHeader(name) == header && (header != "" || unchanged), err
}

// logHeader is empty if a database has no write-ahead log, or nothing in it.
func (r *recording) logHeader(name string) string {
	log, err := openSource(r.root, name+"-wal")
	if err != nil {
		return ""
	}
	defer log.close()
	var header [32]byte
	if _, err := log.file.ReadAt(header[:], 0); err != nil {
		return ""
	}
	return string(header[:])
}

// forget removes a file from the version, if it is in it.
func (r *recording) forget(name string) error {
	var known bool
	err := r.tx.QueryRow("SELECT count(*) FROM files WHERE path = ? AND latest IS NOT NULL", []byte(name)).Scan(&known)
	if err != nil || !known {
		return err
	}
	return r.update(name, nil, 0, nil)
}

func (r *recording) isDatabase(name string) bool {
	file, err := openSource(r.root, name)
	if err != nil {
		return false
	}
	defer file.close()
	return file.isDatabase
}
