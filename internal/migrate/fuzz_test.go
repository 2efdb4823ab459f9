package migrate

import (
	"strings"
	"testing"

	"github.com/ghosty/ghosty/internal/appconfig"
)

func FuzzSplit(f *testing.F) {
	f.Add("CREATE TRIGGER t AFTER INSERT ON a BEGIN SELECT ';'; END;\n-- x\nSELECT $a$;$a$, E'\\';', \"x;\" /* /* ; */ */;")
	f.Fuzz(func(t *testing.T, sql string) {
		for _, engine := range []appconfig.Database{appconfig.SQLite, appconfig.Postgres} {
			rest := sql
			for _, statement := range split(engine, sql) {
				var found bool
				if _, rest, found = strings.Cut(rest, statement.text); !found || statement.line < 1 || statement.line > 1+strings.Count(sql, "\n") {
					t.Fatalf("%s: %q, line %d, is not the next part of %q", engine, statement.text, statement.line, sql)
				}
			}
		}
	})
}
