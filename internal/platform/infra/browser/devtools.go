package browser

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/tidwall/gjson"
)

// maxMessage bounds what the browser can make the server hold.
const maxMessage = 16 << 20

var errEnded = errors.New("the browser ended")

type params = map[string]any

// devtools speaks the DevTools protocol over a pipe: JSON messages, each ended by a NUL.
// The libraries for it bring the whole protocol's types into every start of our one program, for the twenty calls made here.
type devtools struct {
	out   io.Writer
	ended chan struct{}

	mu      sync.Mutex
	last    int64
	waiting map[int64]chan gjson.Result
}

// read hands replies to their callers, and events to a function that must not wait, until the pipe ends.
func (d *devtools) read(in io.Reader, event func(session, method string, details gjson.Result)) {
	defer close(d.ended)
	messages := bufio.NewScanner(in)
	messages.Buffer(nil, maxMessage)
	messages.Split(func(data []byte, _ bool) (int, []byte, error) {
		if end := bytes.IndexByte(data, 0); end >= 0 {
			return end + 1, data[:end], nil
		}
		return 0, nil, nil
	})
	for messages.Scan() {
		message := gjson.Parse(messages.Text())
		if method := message.Get("method").String(); method != "" {
			event(message.Get("sessionId").String(), method, message.Get("params"))
			continue
		}
		d.mu.Lock()
		select {
		case d.waiting[message.Get("id").Int()] <- message:
		default:
		}
		d.mu.Unlock()
	}
}

// call runs a method in a session, or on the browser itself if that is empty.
func (d *devtools) call(ctx context.Context, session, method string, with params) (gjson.Result, error) {
	reply := make(chan gjson.Result, 1)
	d.mu.Lock()
	d.last++
	id := d.last
	d.waiting[id] = reply
	d.mu.Unlock()
	defer func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		delete(d.waiting, id)
	}()

	message, err := json.Marshal(struct {
		ID      int64  `json:"id"`
		Session string `json:"sessionId,omitempty"`
		Method  string `json:"method"`
		Params  params `json:"params,omitempty"`
	}{id, session, method, with})
	if err != nil {
		return gjson.Result{}, err
	}
	go d.out.Write(append(message, 0)) // A browser that does not read must not outlast the context.
	select {
	case answer := <-reply:
		if failure := answer.Get("error.message"); failure.Exists() {
			return gjson.Result{}, fmt.Errorf("%s: %.200s", method, failure.String())
		}
		return answer.Get("result"), nil
	case <-d.ended:
		return gjson.Result{}, errEnded
	case <-ctx.Done():
		return gjson.Result{}, context.Cause(ctx)
	}
}
