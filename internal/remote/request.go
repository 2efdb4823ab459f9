package remote

import (
	"bytes"
	"cmp"
	"fmt"
	"mime"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"path/filepath"
	"strings"

	"github.com/ghosty/ghosty/api"
)

// RequestBody is a body that is not plain text: a file, or a multipart form.
type RequestBody struct {
	BodyFile string   `json:"body_file,omitempty" jsonschema:"A file to send as the body."`
	Form     []string `json:"form,omitempty" jsonschema:"Multipart fields, each name=text."`
	Files    []string `json:"files,omitempty" jsonschema:"Multipart uploads, each name=path."`
}

// Attach gives a request the body, if there is one, with a type that the request's own headers may override.
func (b RequestBody) Attach(in *api.RequestAppInput, readFile func(path string) ([]byte, error)) (err error) {
	var content []byte
	var kind string
	switch isForm := len(b.Form)+len(b.Files) > 0; {
	case !isForm && b.BodyFile == "":
		return nil
	case in.Body != "" || isForm && b.BodyFile != "":
		return api.Errorf(api.CodeInvalidInput, "A request has one body.").Then("Give a text, a file, or a form's fields and files.")
	case isForm:
		content, kind, err = b.encodeForm(readFile)
	default:
		content, err = readFile(b.BodyFile)
		kind = typeOf(b.BodyFile, content)
	}
	in.Content, in.Method = bytes.NewReader(content), cmp.Or(in.Method, http.MethodPost)
	for _, header := range in.Headers {
		// A form's type names its boundary, so it is ours to give.
		if name, _, _ := strings.Cut(header, ":"); b.BodyFile != "" && strings.EqualFold(strings.TrimSpace(name), "Content-Type") {
			return err
		}
	}
	in.Headers = append(in.Headers, "Content-Type: "+kind)
	return err
}

func (b RequestBody) encodeForm(readFile func(path string) ([]byte, error)) ([]byte, string, error) {
	var encoded bytes.Buffer // Writes to it cannot fail.
	form := multipart.NewWriter(&encoded)
	for i, field := range append(b.Form[:len(b.Form):len(b.Form)], b.Files...) {
		name, value, found := strings.Cut(field, "=")
		if !found || name == "" {
			return nil, "", api.Errorf(api.CodeInvalidInput, "Part %d of the form has no name.", i+1).Then("Write each as name=text, or for a file as name=path.")
		}
		if i < len(b.Form) {
			form.WriteField(name, value)
			continue
		}
		content, err := readFile(value)
		if err != nil {
			return nil, "", err
		}
		part, err := form.CreatePart(textproto.MIMEHeader{
			"Content-Disposition": {multipart.FileContentDisposition(name, filepath.Base(value))}, "Content-Type": {typeOf(value, content)},
		})
		if err != nil {
			return nil, "", fmt.Errorf("encode form: %w", err)
		}
		part.Write(content)
	}
	form.Close()
	return encoded.Bytes(), form.FormDataContentType(), nil
}

func typeOf(path string, content []byte) string {
	return cmp.Or(mime.TypeByExtension(filepath.Ext(path)), http.DetectContentType(content))
}
