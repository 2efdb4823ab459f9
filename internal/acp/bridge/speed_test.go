package bridge

import (
	"io"
	"strings"
	"testing"
)

func BenchmarkDeliverUpdate(b *testing.B) {
	update := []byte(`{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"s1","update":` +
		`{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"` + strings.Repeat("x", 44) + `"}}}}`)
	r := newRelay(config{}, newReporter(io.Discard, func(string) string { return "" }), io.Discard)
	b.SetBytes(int64(len(update)))
	b.ReportAllocs()
	for b.Loop() {
		if err := r.Deliver(update); err != nil {
			b.Fatal(err)
		}
	}
}
