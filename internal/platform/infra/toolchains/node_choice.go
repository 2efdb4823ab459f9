package toolchains

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// The release that was picked for some ranges is noted in a file. So an app's line of Node depends on what it asks for, and
// never on what was downloaded for other apps, and only the first build that asks needs the mirror.

func (s *Set) choiceFile(ranges []string) string {
	return filepath.Join(s.dir, fmt.Sprintf("choice-%.16x", sha256.Sum256([]byte(describeRanges(ranges)))))
}

// chosenNode returns the newest release at hand of the line that was picked for the ranges, if one was.
func (s *Set) chosenNode(ranges []string) (Toolchain, bool) {
	version, _ := os.ReadFile(s.choiceFile(ranges)) // Without it the choice is made again.
	return s.useLine(string(version), ranges)
}

func (s *Set) noteChoice(ranges []string, version string) error {
	return os.WriteFile(s.choiceFile(ranges), []byte(version), 0o644)
}

func describeRanges(ranges []string) string { return strings.TrimSpace(strings.Join(ranges, " and ")) }
