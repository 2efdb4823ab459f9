package bench

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"net/http"
	"strings"

	"github.com/gorilla/websocket"
)

const (
	burstCount = 200_000
	updateSize = 200

	initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":1}}`
	setMode    = `{"jsonrpc":"2.0","id":1,"method":"session/set_mode","params":{"sessionId":"s1","modeId":"ask"}}`
	prompt     = `{"jsonrpc":"2.0","id":1,"method":"session/prompt","params":{"sessionId":"s1","prompt":[]}}`
	reply      = `{"jsonrpc":"2.0","id":1,"result":{}}`
)

func update() string {
	const shape = `{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"s1","update":` +
		`{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"%s"}}}}`
	return fmt.Sprintf(shape, strings.Repeat("x", updateSize-len(shape)+len("%s")))
}

// newAgent answers every request, and a prompt after a burst of updates. The burst is framed beforehand, each update
// its own WebSocket message, so that the bridge sets the pace and not the agent.
func newAgent() http.HandlerFunc {
	const finalText, twoByteLength = 0x81, 126
	header := binary.BigEndian.AppendUint16([]byte{finalText, twoByteLength}, updateSize)
	burst := bytes.Repeat(append(header, update()...), burstCount)
	return func(w http.ResponseWriter, r *http.Request) {
		conn, err := new(websocket.Upgrader).Upgrade(w, r, nil)
		if err != nil {
			return
		}
		defer conn.Close()
		for err == nil {
			var request []byte
			if _, request, err = conn.ReadMessage(); string(request) == prompt {
				_, err = conn.NetConn().Write(burst)
			}
			if err == nil {
				err = conn.WriteMessage(websocket.TextMessage, []byte(reply))
			}
		}
	}
}
