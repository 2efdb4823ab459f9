package migrate

import (
	"fmt"
	"math/big"
	"strings"
	"unicode"

	"github.com/ghosty/ghosty/internal/problem"
)

const maxTitle = 60

// NextPath names a new migration so that it comes after the others, from a title such as "Add notes".
func NextPath(files []File, title string) (string, error) {
	title = strings.TrimSuffix(strings.ToLower(strings.TrimSpace(title)), ".sql")
	words := strings.FieldsFunc(title, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	slug := strings.Join(words, "_")
	if slug == "" || len(slug) > maxTitle {
		return "", &Error{Problem: problem.Problem{Cause: fmt.Sprintf("A migration's name needs 1 to %d letters or digits.", maxTitle), Next: "Give it one such as add_notes."}}
	}
	last := ""
	if len(files) > 0 {
		last = files[len(files)-1].Path
	}
	next := fmt.Sprintf("%s/%s_%s.sql", Folder, numberAfter(last), slug)
	if compare(next, last) <= 0 {
		return "", &Error{Problem: problem.Problem{
			File: last, Cause: fmt.Sprintf("The name of %s does not start with a number, so no numbered file can follow it.", last),
			Next: "If it has not been deployed, put a number in front of its name. Otherwise write the new file yourself, with a name that comes after it.",
		}}
	}
	return next, nil
}

// numberAfter copes with any length, since some tools number their files with the date and time.
func numberAfter(file string) string {
	next, _ := new(big.Int).SetString("0"+number(file), 10)
	return fmt.Sprintf("%04d", next.Add(next, big.NewInt(1)))
}
