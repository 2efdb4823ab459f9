// Package client calls a Ghosty server's operations over HTTP.
package client

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"strconv"

	"github.com/ghosty/ghosty/api"
)

// Client calls one server as one caller.
type Client struct {
	// Server is the server's origin, such as https://apps.example.com.
	Server string
	// Token is empty for a stranger.
	Token string
	// Assistant names the coding assistant at work, if any.
	Assistant string
	// Direct, if set, takes the place of HTTP, for a caller inside the server. In and out are pointers.
	Direct func(ctx context.Context, op *api.Spec, in, out any) error
}

// Call runs an operation. A failure that the server explains, or a server that is out of reach or falls silent, is an *api.Error.
func Call[In, Out any](ctx context.Context, c *Client, op api.Op[In, Out], in In) (Out, error) {
	var out Out
	err := c.call(ctx, op.Spec, &in, &out)
	return out, err
}

func (c *Client) call(ctx context.Context, op *api.Spec, in, out any) error {
	if c.Direct != nil {
		return c.Direct(ctx, op, in, out)
	}
	watch := c.watch(ctx, patienceFor(op, out))
	request, err := c.newRequest(watch.ctx, op.Name, in, watch)
	if err != nil {
		watch.stop()
		return fmt.Errorf("call %s: %w", op.Name, err)
	}
	response, err := HTTP().Do(request)
	if err != nil {
		watch.stop()
		return c.unreachable(ctx, watch.explain(err))
	}
	answer := watchedAnswer{watched{response.Body, watch}, response.Body}
	if download, ok := out.(*api.Download); ok && response.StatusCode == http.StatusOK {
		*download = api.Download{ContentType: response.Header.Get("Content-Type"), Body: answer}
		return nil
	}
	defer answer.Close()
	body, err := io.ReadAll(io.LimitReader(answer, maxAnswer))
	if err != nil {
		return c.unreachable(ctx, err)
	}
	if response.StatusCode == http.StatusOK && json.Unmarshal(body, out) == nil {
		return nil
	}
	failure := &api.Error{}
	if json.Unmarshal(body, failure) == nil && failure.Code != "" {
		return failure
	}
	return c.notGhosty(response)
}

const maxAnswer = 64 << 20

func (c *Client) newRequest(ctx context.Context, name string, in any, watch *watch) (*http.Request, error) {
	input, err := json.Marshal(in)
	if err != nil {
		return nil, err
	}
	body, contentType := io.Reader(bytes.NewReader(input)), "application/json"
	if upload, ok := in.(interface{ Stream() *api.Upload }); ok && upload.Stream().Content != nil {
		body, contentType = withContent(input, watched{upload.Stream().Content, watch})
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.Server+api.Prefix+name, body)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", contentType)
	request.Header.Set("User-Agent", "ghosty/"+api.Version)
	request.Header.Set(api.HeaderProtocol, strconv.Itoa(api.Protocol))
	if c.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.Token)
	}
	if c.Assistant != "" {
		request.Header.Set(api.HeaderAssistant, url.PathEscape(c.Assistant))
	}
	return request, nil
}

// withContent frames the input and a stream as multipart/form-data, without holding the stream in memory.
func withContent(input []byte, content io.Reader) (io.Reader, string) {
	var frame bytes.Buffer // Writes to it cannot fail.
	form := multipart.NewWriter(&frame)
	form.WriteField("input", string(input))
	form.CreateFormFile("content", "content")
	head := frame.Len()
	form.Close()
	return io.MultiReader(bytes.NewReader(frame.Bytes()[:head]), content, bytes.NewReader(frame.Bytes()[head:])), form.FormDataContentType()
}
