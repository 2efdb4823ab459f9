package gitobj

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
)

// Commit is the part of a git commit that Ghosty uses.
type Commit struct {
	Tree        ID
	Parents     []ID
	AuthorName  string
	AuthorEmail string
	Time        time.Time
	Message     string
}

// Encode returns the commit as git stores it, with its author as the committer.
func (c Commit) Encode() []byte {
	var data bytes.Buffer
	fmt.Fprintf(&data, "tree %s\n", c.Tree)
	for _, parent := range c.Parents {
		fmt.Fprintf(&data, "parent %s\n", parent)
	}
	clean := strings.NewReplacer("<", "", ">", "", "\n", " ", "\r", "", "\x00", "").Replace
	person := fmt.Sprintf("%s <%s> %d +0000", clean(c.AuthorName), clean(c.AuthorEmail), c.Time.Unix())
	fmt.Fprintf(&data, "author %s\ncommitter %s\n\n%s\n", person, person, strings.TrimSpace(c.Message))
	return data.Bytes()
}

// ParseCommit reads a commit that git has already checked.
func ParseCommit(data []byte) Commit {
	header, message, _ := strings.Cut(string(data), "\n\n")
	commit := Commit{Message: strings.TrimSpace(strings.ToValidUTF8(message, "\ufffd"))}
	for line := range strings.SplitSeq(header, "\n") {
		switch key, value, _ := strings.Cut(line, " "); {
		case key == "tree" && commit.Tree.IsZero():
			commit.Tree = plumbing.NewHash(value)
		case key == "parent" && commit.Time.IsZero():
			commit.Parents = append(commit.Parents, plumbing.NewHash(value))
		case key == "author" && commit.Time.IsZero():
			name, rest, _ := strings.Cut(value, " <")
			email, rest, _ := strings.Cut(rest, "> ")
			stamp, _, _ := strings.Cut(rest, " ")
			seconds, _ := strconv.ParseInt(stamp, 10, 64)
			commit.AuthorName, commit.AuthorEmail, commit.Time = name, email, time.Unix(seconds, 0).UTC()
		}
	}
	return commit
}

// Subject is the first line of the message.
func (c Commit) Subject() string {
	subject, _, _ := strings.Cut(c.Message, "\n")
	return strings.TrimSpace(subject)
}

// CommitID is the id of an encoded commit.
func CommitID(data []byte) ID { return idOf(plumbing.CommitObject, data) }
