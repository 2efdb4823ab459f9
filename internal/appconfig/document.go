package appconfig

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ghosty/ghosty/internal/problem"
)

const (
	// MaxSize is the largest config, in bytes.
	MaxSize = 64 << 10
	// maxBrackets bounds nesting before the recursive parser sees it.
	maxBrackets = 2000
)

const smallestConfig = `The smallest config is {"name": "my-app"}.`

// document is a config's text, as UTF-8, with its syntax tree.
type document struct {
	text []byte
	root hujson.Value
}

func readDocument(data []byte) (*document, *problem.Problem) {
	if len(data) > MaxSize {
		return nil, &problem.Problem{File: FileName, Line: 1, Cause: fmt.Sprintf("The file is larger than %d KiB.", MaxSize>>10), Next: "Move data into a file of its own, and keep only settings here."}
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	if err != nil {
		return nil, &problem.Problem{File: FileName, Line: 1, Cause: "The file is not readable text.", Next: "Save it as UTF-8."}
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, &problem.Problem{File: FileName, Line: 1, Cause: "The file is empty.", Next: smallestConfig}
	}
	if bytes.Count(text, []byte("["))+bytes.Count(text, []byte("{")) > maxBrackets {
		return nil, &problem.Problem{File: FileName, Line: 1, Cause: fmt.Sprintf("The file nests too much: it opens more than %d brackets.", maxBrackets), Next: "Keep only settings here."}
	}
	doc := &document{text: text}
	// The parser wants a line end after a comment on the last line.
	doc.root, err = hujson.Parse(append(bytes.Clone(text), '\n'))
	if err != nil {
		return nil, doc.syntaxError(err)
	}
	if doc.root.Value.Kind() != '{' {
		return nil, &problem.Problem{File: FileName, Line: doc.line(doc.root.StartOffset), Cause: "The settings must be inside { and }.", Next: smallestConfig}
	}
	return doc, nil
}

// line is the line that holds the byte at this offset.
func (d *document) line(offset int) int {
	return 1 + bytes.Count(d.text[:offset], []byte("\n"))
}

// syntaxError rewords the parser's error, which has its position only in its text and may quote a value.
func (d *document) syntaxError(err error) *problem.Problem {
	message, line := err.Error(), 1
	fmt.Sscanf(message, "hujson: line %d", &line)
	line = min(line, d.line(len(bytes.TrimRight(d.text, " \t\r\n"))))

	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return &problem.Problem{File: FileName, Line: line, Cause: "The file ends too early.", Next: `Close every { with }, every [ with ] and every " with another ".`}
	case strings.Contains(message, "(expecting ','"):
		return &problem.Problem{File: FileName, Line: line, Cause: "A comma or a closing bracket is missing.", Next: "Look at this line and at the end of the one before it: values are separated by commas."}
	case strings.HasSuffix(message, "after object name"):
		return &problem.Problem{File: FileName, Line: line, Cause: "A colon is missing after a key.", Next: `Write each setting as "key": value.`}
	case strings.HasSuffix(message, "after top-level value"):
		return &problem.Problem{File: FileName, Line: line, Cause: "There is more text after the closing }.", Next: "Remove it, or move it inside the outer { and }."}
	case strings.Contains(message, `invalid literal: "`):
		return &problem.Problem{File: FileName, Line: line, Cause: "A text has a lone backslash, a tab, or no closing quote.", Next: `Keep each text on one line between two " marks, and write a backslash as \\.`}
	default:
		return &problem.Problem{File: FileName, Line: line, Cause: "This is not valid JSON.", Next: `Put keys and texts in straight double quotes ("like this"), write true and false in lower case, and start comments with //.`}
	}
}
