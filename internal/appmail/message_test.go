package appmail

import (
	"bytes"
	"io"
	"net/mail"
	"testing"
)

func TestAMessageCannotKeepASenderOfItsOwn(t *testing.T) {
	const forged = " folded\r\nFROM : ceo@example.com,\r\n\tcfo@example.com\nSubject: Hi\rSender: ceo@example.com\r\nBcc: ceo@example.com\r\n\r\nFrom: the body\r\n"
	sent := From(mail.Address{Name: "expenses", Address: "ghosty@example.com"}, []byte(forged))
	message, err := mail.ReadMessage(bytes.NewReader(sent))
	if err != nil {
		t.Fatal(err)
	}
	body, _ := io.ReadAll(message.Body)
	if bytes.Contains(sent, []byte("o@example.com")) || message.Header.Get("From") != `"expenses" <ghosty@example.com>` ||
		message.Header.Get("Subject") != "Hi" || string(body) != "From: the body\r\n" {
		t.Errorf("got %q", sent)
	}
}
