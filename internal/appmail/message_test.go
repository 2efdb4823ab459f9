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

func TestAMessageCannotGiveTheMailServerOtherRecipients(t *testing.T) {
	const ordinary = "To: ann@example.com\r\nReply-To: bo@example.com\r\nContent-Type: text/plain;\r\n charset=utf-8\r\nList-Unsubscribe: <https://example.com/stop>\r\n"
	const orders = "X-SMTPAPI: {\"to\":\r\n [\"out@example.org\"]}\r\nx-mc-bccaddress: out@example.org\r\nDisposition-Notification-To: out@example.org\r\n"
	sent := From(mail.Address{Address: "ghosty@example.com"}, []byte(orders+ordinary+"\r\nHello\r\n"))
	if !bytes.HasPrefix(sent, []byte(ordinary)) || bytes.Contains(sent, []byte("out@")) {
		t.Errorf("got %q", sent)
	}
}
