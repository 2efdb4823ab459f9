package gitobj

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func FuzzParseTree(f *testing.F) {
	f.Add([]byte("100644 b\x0001234567890123456789" + "40000 a\x0001234567890123456789"))
	f.Fuzz(func(t *testing.T, data []byte) {
		entries, err := ParseTree(data)
		sorted := slices.IsSortedFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
		if err == nil && (!sorted || len(entries)*len(ID{}) > len(data)) {
			t.Errorf("%q gave %v", data, entries)
		}
	})
}

func FuzzAnAuthorCannotAddToACommit(f *testing.F) {
	f.Add("a\nparent 0123456789012345678901234567890123456789", "x> 1 +0000\ntree 0", "subject\n\nparent 1")
	f.Fuzz(func(t *testing.T, name, email, message string) {
		ParseCommit([]byte(name)) // Any bytes at all must parse without a panic.
		made := Commit{Tree: BlobID(nil), AuthorName: name, AuthorEmail: email, Message: message, Time: time.Unix(1, 0)}
		if read := ParseCommit(made.Encode()); read.Tree != made.Tree || len(read.Parents) > 0 {
			t.Errorf("%q was read as %+v", made.Encode(), read)
		}
	})
}
