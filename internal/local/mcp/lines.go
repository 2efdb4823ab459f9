package mcp

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	maxLine = 4 << 20
	// lastAnswers is how long calls that came before the end of input have to be answered.
	lastAnswers = 3 * time.Second
)

// lines is the stdio transport. It stands in for the SDK's, which ends the server at a line that is not JSON,
// answers cancelled calls, drops the answers to calls that input ends after, and quotes malformed parameters back.
type lines struct {
	input    io.Reader
	hangUp   func()
	messages chan jsonrpc.Message
	closed   chan struct{}
	close    sync.Once

	mu     sync.Mutex
	output io.Writer
	// wanted has each unanswered call, and whether its caller still wants the answer.
	wanted map[jsonrpc.ID]bool
	open   sync.WaitGroup
}

func newLines(input io.Reader, output io.Writer, hangUp func()) *lines {
	return &lines{
		input: input, output: output, hangUp: hangUp,
		messages: make(chan jsonrpc.Message), closed: make(chan struct{}), wanted: map[jsonrpc.ID]bool{},
	}
}

func (l *lines) Connect(context.Context) (sdk.Connection, error) {
	go l.receive()
	return l, nil
}

func (l *lines) receive() {
	reader := bufio.NewReader(l.input)
	for {
		line, err := readLine(reader)
		if message := l.parse(line); message != nil {
			select {
			case l.messages <- message:
			case <-l.closed:
				return
			}
		}
		if err != nil {
			break
		}
	}
	l.hangUp()
	defer time.AfterFunc(lastAnswers, func() { l.Close() }).Stop()
	l.open.Wait()
	l.Close()
}

// readLine returns the next line. Of one longer than maxLine it keeps only enough to tell so.
func readLine(reader *bufio.Reader) (line []byte, err error) {
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var part []byte
		if part, err = reader.ReadSlice('\n'); len(line) <= maxLine {
			line = append(line, part...)
		}
	}
	return line, err
}

// parse returns the message in a line. If there is none it returns nil, having said why unless the line is blank.
func (l *lines) parse(line []byte) jsonrpc.Message {
	if len(line) > maxLine {
		return l.refuse(jsonrpc.CodeInvalidRequest, fmt.Sprintf("The message is larger than the limit of %d MB.", maxLine>>20))
	}
	if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))); len(line) == 0 {
		return nil
	}
	if !json.Valid(line) {
		return l.refuse(jsonrpc.CodeParseError, "The line is not JSON.")
	}
	message, err := jsonrpc.DecodeMessage(line)
	if err != nil {
		return l.refuse(jsonrpc.CodeInvalidRequest, "The line is not one JSON-RPC 2.0 message.")
	}
	if request, ok := message.(*jsonrpc.Request); ok {
		l.track(request)
	}
	return message
}

func (l *lines) refuse(code int, why string) jsonrpc.Message {
	l.mu.Lock()
	defer l.mu.Unlock()
	fmt.Fprintf(l.output, `{"jsonrpc":"2.0","id":null,"error":{"code":%d,"message":%q}}`+"\n", code, why)
	return nil
}

func (l *lines) track(request *jsonrpc.Request) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case request.Method == "notifications/cancelled":
		var params sdk.CancelledParams
		json.Unmarshal(request.Params, &params)
		if id, err := jsonrpc.MakeID(params.RequestID); err == nil && l.wanted[id] {
			l.wanted[id] = false
		}
	case request.IsCall() && request.Method != "subscriptions/listen": // That call lasts as long as the connection.
		if _, repeated := l.wanted[request.ID]; !repeated {
			l.wanted[request.ID] = true
			l.open.Add(1)
		}
	}
}

func (l *lines) Read(ctx context.Context) (jsonrpc.Message, error) {
	select {
	case message := <-l.messages:
		return message, nil
	case <-l.closed:
		return nil, io.EOF
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (l *lines) Write(_ context.Context, message jsonrpc.Message) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if response, ok := message.(*jsonrpc.Response); ok {
		if wanted, tracked := l.wanted[response.ID]; tracked {
			delete(l.wanted, response.ID)
			defer l.open.Done()
			if !wanted {
				return nil
			}
		}
		if response.Error != nil && strings.Contains(response.Error.Error(), "unmarshal") {
			message = &jsonrpc.Response{ID: response.ID, Error: &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "The parameters do not have the form that this method takes."}}
		}
	}
	data, err := jsonrpc.EncodeMessage(message)
	if err == nil {
		_, err = l.output.Write(append(data, '\n'))
	}
	return err
}

func (l *lines) Close() error {
	l.close.Do(func() { close(l.closed) })
	return nil
}

func (l *lines) SessionID() string { return "" }
