package rules

import (
	"strings"

	"github.com/ghosty/ghosty/api"
)

var _ = register(specific, writesToCodeFolder)

const (
	readOnly pattern = `EROFS|(?i:read-only file system)`
	// sqliteCannotWrite is how SQLite reports the same, without the path.
	sqliteCannotWrite pattern = `SQLITE_CANTOPEN|SQLITE_READONLY|unable to open database file|attempt to write a readonly database|Unable to open connection to local database|Cannot open database because the directory does not exist`
	// deniedInCode is the same on a runner that has only file permissions, and Node's recursive mkdir anywhere.
	deniedInCode pattern = `(?:EACCES: permission denied, \w+|Errno 13\] Permission denied:|ENOENT: no such file or directory, mkdir) '(?:\S*/app/|[^/'])`
)

// writesToCodeFolder is an app that keeps data beside its code, where the next deploy would lose it.
func writesToCodeFolder(f *Facts) *finding {
	const why = "The code folder is read-only while the app runs, because every deploy replaces it and what was written there would be lost."
	if f.building() {
		return nil
	}
	line, _ := f.report.find(readOnly + "|" + deniedInCode + "|" + sqliteCannotWrite)
	if line == "" {
		return nil
	}
	evidence := f.quote(line)
	where := place(evidence, "the code")
	written, isFolder := writtenPath(line)
	if !sqliteCannotWrite.matches(line) && !pattern(`\.(db|sqlite3?)\b`).matches(line) {
		d := found(api.VerdictWritesToCodeFolder, "%s tried to write a file beside its code. %s", f.subject(), why)
		return f.keep(d, written, isFolder).
			fix(`Or set "fileStorage": true in app.config.json and, in %s, write under the folder that the GHOSTY_FILES_DIR variable names.`, where).
			fix("Write temporary files under /tmp, and logs to standard output.").cite(evidence)
	}
	// An app that opens the platform's own database has some other trouble with it.
	if f.config().Database != "" && strings.Contains(f.Code.statement(evidence.File, evidence.Line), "DATABASE_") {
		return nil
	}
	if written == "" {
		written = f.Code.sqliteFile(evidence.File)
	}
	d := found(api.VerdictWritesToCodeFolder, "%s keeps its SQLite database beside its code. %s", f.subject(), why)
	return f.keep(d, written, false).
		fix(`Or set "database": "sqlite" in app.config.json and, in %s, open the file that the DATABASE_PATH variable names.`, where).cite(evidence)
}
