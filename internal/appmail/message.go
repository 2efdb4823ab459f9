package appmail

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"mime/quotedprintable"
	"net/mail"
	"net/textproto"
	"strings"
	"time"
	"unicode"

	"github.com/ghosty/ghosty/internal/clip"
)

// isOrdinary reports whether a header, in lower case, only describes its message. Others can name a sender, or give orders to
// the mail server: SendGrid takes further recipients from X-SMTPAPI.
func isOrdinary(name string) bool {
	switch name {
	case "to", "cc", "reply-to", "subject", "date", "message-id", "in-reply-to", "references", "thread-topic", "thread-index", "mime-version",
		"keywords", "comments", "importance", "priority", "sensitivity", "precedence", "auto-submitted",
		"x-priority", "x-msmail-priority", "x-auto-response-suppress", "x-entity-ref-id":
		return true
	}
	return strings.HasPrefix(name, "content-") || strings.HasPrefix(name, "list-")
}

// From returns a message as sent by one address, whoever it says that it is from, with only its ordinary headers.
// Its body is unchanged, but for the line ends.
func From(sender mail.Address, message []byte) []byte {
	// A lone carriage return ends a line for some readers, and could hide a header or the message's end from this one.
	message = bytes.ReplaceAll(bytes.ReplaceAll(message, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	var head bytes.Buffer
	has, keeping := map[string]bool{}, false
	for line := range bytes.Lines(message) {
		if line[0] != ' ' && line[0] != '\t' {
			field, _, isField := bytes.Cut(line, []byte(":"))
			name := strings.ToLower(strings.TrimSpace(string(field)))
			if !isField || strings.Contains(name, " ") {
				break
			}
			has[name] = true
			keeping = isOrdinary(name)
		}
		if message = message[len(line):]; keeping {
			head.Write(append(bytes.TrimSuffix(bytes.Clone(line), []byte("\n")), '\n'))
		}
	}
	fmt.Fprintf(&head, "From: %s\n", &sender)
	if !has["date"] {
		fmt.Fprintf(&head, "Date: %s\n", time.Now().Format(time.RFC1123Z))
	}
	if !has["message-id"] {
		fmt.Fprintf(&head, "Message-ID: <%s@%s>\n", rand.Text(), sender.Address[strings.LastIndex(sender.Address, "@")+1:])
	}
	head.WriteByte('\n')
	head.Write(bytes.TrimPrefix(message, []byte("\n")))
	return bytes.ReplaceAll(head.Bytes(), []byte("\n"), []byte("\r\n"))
}

// Describe shows a message that was caught, as lines that are safe in a terminal. Its text passes through redact before it is cut.
func Describe(to []string, message []byte, redact func(string) string) []string {
	const mostText = 8 << 10
	subject, shown := "", &parts{}
	if parsed, err := mail.ReadMessage(bytes.NewReader(message)); err != nil {
		shown.plain = string(message)
	} else {
		subject, _ = new(mime.WordDecoder).DecodeHeader(parsed.Header.Get("Subject"))
		shown.read(textproto.MIMEHeader(parsed.Header), parsed.Body, 0)
	}
	text := fmt.Sprintf("Caught mail, which was not sent. To: %s. Subject: %s\n%s%s",
		strings.Join(to, ", "), subject, shown.attachments, strings.TrimSpace(cmp.Or(shown.plain, shown.html)))
	var lines []string
	for line := range strings.Lines(clip.Marked(redact(text), mostText)) {
		if line = strings.Join(strings.FieldsFunc(line, unicode.IsControl), " "); len(lines) > 0 {
			line = "  | " + line
		}
		lines = append(lines, line)
	}
	return lines
}

type parts struct{ plain, html, attachments string }

func (p *parts) read(header textproto.MIMEHeader, body io.Reader, depth int) {
	kind, parameters, _ := mime.ParseMediaType(cmp.Or(header.Get("Content-Type"), "text/plain"))
	switch strings.ToLower(header.Get("Content-Transfer-Encoding")) {
	case "base64":
		body = base64.NewDecoder(base64.StdEncoding, body)
	case "quoted-printable":
		body = quotedprintable.NewReader(body)
	}
	if strings.HasPrefix(kind, "multipart/") && depth < 5 {
		reader := multipart.NewReader(body, parameters["boundary"])
		for range 100 {
			part, err := reader.NextRawPart()
			if err != nil {
				break
			}
			p.read(part.Header, part, depth+1)
		}
		return
	}
	content, _ := io.ReadAll(body) // What can be read of a damaged part is shown.
	switch _, disposition, _ := mime.ParseMediaType(header.Get("Content-Disposition")); {
	case disposition["filename"] == "" && kind == "text/plain":
		p.plain += string(content)
	case disposition["filename"] == "" && kind == "text/html":
		p.html += string(content)
	default:
		p.attachments += fmt.Sprintf("Attached: %s (%d bytes)\n", cmp.Or(disposition["filename"], kind), len(content))
	}
}
