package bridge

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"github.com/ghosty/ghosty/internal/acp/wire"
)

// padded fills the %s in shape until the whole has the given size.
func padded(shape string, size int) string {
	return strings.Replace(shape, "%s", strings.Repeat("x", size-len(shape)+len("%s")), 1)
}

func TestInputIsOneMessageALineInOrder(t *testing.T) {
	t.Parallel()
	e := startBridge(t, listen(t, upgrade(mirror)), nil)
	go e.send("\uFEFF{\"n\":1}\r", "", " \t\r", `{ "n": 2.0 }`, `{"n":3}`)
	e.expect(mirrored(`{"n":1}`), mirrored(`{ "n": 2.0 }`), mirrored(`{"n":3}`))
	e.input.Close()
	e.expectEnd(false)
}

func TestOutputIsOneLineAMessageHoweverItWasFramed(t *testing.T) {
	t.Parallel()
	e := startBridge(t, listen(t, upgrade(func(p peer) {
		p.send("{\n  \"n\": 1.0\n}", "{\"n\":2}\n", "", "pong", "{\"n\":3}\r\n{\"n\":4}")
		_ = p.WriteMessage(websocket.BinaryMessage, []byte(`{"n":5}`))
		p.awaitClose()
	})), nil)
	e.expect(`{"n":1.0}`, `{"n":2}`, `{"n":3}`, `{"n":4}`, `{"n":5}`)
	if !strings.Contains(e.stderr.String(), "not JSON-RPC") {
		t.Errorf("stderr: %s", &e.stderr)
	}
}

func TestAMalformedLinePassesUnlessItMayHoldCredentials(t *testing.T) {
	t.Parallel()
	e := startBridge(t, listen(t, upgrade(mirror)), nil)
	go e.send(`{"id":1,"method":"session/new","params":{"mcpServers":[`, `1,"n":2`)
	e.expectError("null", "not JSON")
	e.expect(mirrored(`1,"n":2`))
}

func TestMessagesPassUpToTheLimitAndNoFurther(t *testing.T) {
	t.Parallel()
	largest := padded(`{"params":"%s"}`, wire.MaxMessage)
	e := startBridge(t, listen(t, upgrade(func(p peer) {
		p.send(p.read() + "\r\n")
		p.send(p.read())
		p.read()
		p.send(largest + "[]")
		p.awaitClose()
	})), nil)
	go e.send(largest + "\r")
	e.expect(largest)

	go e.send(padded(`{"id":1,"method":"session/prompt","params":"%s"}`, wire.MaxMessage+1), `{"n":2}`)
	e.expectError("1", "larger than 64 MiB")
	e.expect(`{"n":2}`)

	e.send(`{"id":3,"method":"session/load"}`)
	e.expectError("3", "1009", "larger than 64 MiB")
	e.expectEnd(true)
}

func TestALinkCutInMidMessageLeavesNoHalfLine(t *testing.T) {
	t.Parallel()
	e := startBridge(t, listen(t, upgrade(func(p peer) {
		p.read()
		p.send(`{"n":1}`)
		_, _ = p.NetConn().Write([]byte("\x81\x20{\"n\":"))
	})), nil)
	e.send(hello)
	e.expect(`{"n":1}`)
	e.expectError("1", "connection closed (1006")
	e.expectEnd(true)
}

func TestASlowEditorHoldsTheAgentBackAndLosesNothing(t *testing.T) {
	t.Parallel()
	const count = 2000 // 128 MiB: more than the kernel's buffers hold
	update := func(n int64) string { return padded(fmt.Sprintf(`{"n":%d,"text":"%%s"}`, n), 64<<10) }
	var sent atomic.Int64
	e := startBridge(t, listen(t, upgrade(func(p peer) {
		go func() {
			for ; sent.Load() < count; sent.Add(1) {
				p.send(update(sent.Load()))
			}
		}()
		p.awaitClose()
	})), nil, func(c *config) { c.pingInterval = time.Second })

	e.expect(update(0))
	time.Sleep(4 * time.Second) // longer than a silent link is given
	if sent.Load() == count {
		t.Fatal("the bridge took everything while nobody was reading")
	}
	for n := range int64(count - 1) {
		e.expect(update(n + 1))
	}
}

func TestRepliesOwedArriveAfterInputCloses(t *testing.T) {
	t.Parallel()
	inputClosed := make(chan struct{})
	goodbye := make(chan error, 1)
	e := startBridge(t, listen(t, upgrade(func(p peer) {
		p.read()
		<-inputClosed
		time.Sleep(50 * time.Millisecond)
		p.send(welcome)
		_, _, err := p.ReadMessage()
		goodbye <- err
	})), nil)
	e.send(`{"id":1.0,"method":"initialize"}`)
	e.input.Close()
	close(inputClosed)
	e.expect(welcome)
	e.expectEnd(false)
	if err := <-goodbye; !websocket.IsCloseError(err, websocket.CloseNormalClosure) {
		t.Errorf("the agent saw %v", err)
	}
}

func TestTheWaitForRepliesEnds(t *testing.T) {
	t.Parallel()
	for _, limits := range []struct{ drain, quiet time.Duration }{{50 * time.Millisecond, time.Hour}, {time.Hour, 50 * time.Millisecond}} {
		e := startBridge(t, listen(t, upgrade(peer.awaitClose)), nil, func(c *config) { c.drainLimit, c.quietLimit = limits.drain, limits.quiet })
		e.send(hello)
		e.input.Close()
		if reply := e.read(); !strings.Contains(reply, "stopped before the agent replied") {
			t.Errorf("got %s", reply)
		}
		e.expectEnd(false)
	}
}

func TestACloseIsExplainedOnEachPendingRequest(t *testing.T) {
	t.Parallel()
	const refusal = `{"jsonrpc":"2.0","id":null,"error":{"code":-32000,"message":"plan used up"}}`
	e := startBridge(t, listen(t, upgrade(func(p peer) {
		for range 3 {
			p.read()
		}
		p.send(welcome, refusal)
		_ = p.WriteMessage(websocket.CloseMessage, websocket.FormatCloseMessage(4001, "bye\x1b[2J s3cret"))
		p.awaitClose()
	})), env{"GHOSTY_ACP_TOKEN": "s3cret", "LANG": "es_MX.UTF-8"})
	e.send(hello, `{"id":"1","method":"a"}`, `{"id":9007199254740993,"method":"b"}`)
	e.expect(welcome, refusal)
	e.expectError(`"1"`, "conexión cerrada (4001 bye [2J ••• plan used up)")
	e.expectError("9007199254740993", "conexión cerrada")
	e.expectEnd(true)
}

func TestPingsKeepALinkAliveAndFindADeadOne(t *testing.T) {
	t.Parallel()
	var pings atomic.Int64
	e := startBridge(t, listen(t, upgrade(func(p peer) {
		pong := p.PingHandler()
		p.SetPingHandler(func(payload string) error {
			if pings.Add(1) > 4 {
				return nil
			}
			return pong(payload)
		})
		p.awaitClose()
	})), nil, func(c *config) { c.pingInterval = 2 * time.Second }) // A busy machine can stall a test for a second or two.
	e.send(hello)
	e.expectError("1", "stopped answering")
	e.expectEnd(true)
	if pings.Load() <= 4 {
		t.Errorf("gave up after %d pings, all answered", pings.Load())
	}
}

func TestTheAgentsPingsAreAnswered(t *testing.T) {
	t.Parallel()
	e := startBridge(t, listen(t, upgrade(func(p peer) {
		p.SetPongHandler(func(payload string) error {
			p.send(payload)
			return nil
		})
		_ = p.WriteMessage(websocket.PingMessage, []byte(`{"n":1}`))
		p.awaitClose()
	})), nil)
	e.expect(`{"n":1}`)
}

func TestTheBridgeAnswersACallThatIsNotShared(t *testing.T) {
	t.Parallel()
	e := startBridge(t, listen(t, upgrade(func(p peer) {
		p.send(`{"id":"r1","method":"fs/read_text_file","params":{"path":"/notes.txt"}}`)
		mirror(p)
	})), nil)
	if saw := e.read(); !strings.HasPrefix(saw, `{"method":"_saw","params":{"jsonrpc":"2.0","id":"r1","error":{"code":-32601`) {
		t.Errorf("got %s", saw)
	}
}
