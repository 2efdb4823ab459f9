package bridge

import (
	"flag"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ghosty/ghosty/internal/acp/wire"
)

// jsonText generates JSON as text, with the spacing, spellings and key order that encoding it afresh would lose.
// Its words are those that the rewriter looks for elsewhere.
func jsonText(depth int) *rapid.Generator[string] {
	words := rapid.SampledFrom([]string{
		`"cwd"`, `"method"`, `"id"`, `"params"`, `"mcpServers"`, `"env"`, `"sessions"`, `"clientCapabilities"`, `"terminal"`,
		`"/root"`, `"session/new"`, `"fs/read_text_file"`, `"\"cwd\":\"\/p\""`, `"\u00e9\ud83d\ude00\ud800"`, "\"<&>\u2028é\"", `"\\"`,
	})
	texts := rapid.OneOf(words, rapid.Map(rapid.String(), wire.Quote))
	scalars := rapid.OneOf(texts, rapid.StringMatching(`true|false|null|-?(0|[1-9][0-9]{0,25})(\.[0-9]{1,4})?([eE][+-]?[0-9]{1,3})?`))
	if depth == 0 {
		return scalars
	}
	inner := jsonText(depth - 1)
	member := rapid.Custom(func(t *rapid.T) string { return texts.Draw(t, "key") + ":" + inner.Draw(t, "value") })
	return rapid.OneOf(scalars, enclosed("[", rapid.SliceOfN(inner, 0, 3), "]"), enclosed("{", rapid.SliceOfN(member, 0, 3), "}"))
}

func enclosed(open string, items *rapid.Generator[[]string], end string) *rapid.Generator[string] {
	space := rapid.SampledFrom([]string{"", "", " ", "\t "})
	return rapid.Custom(func(t *rapid.T) string {
		return open + space.Draw(t, "space") + strings.Join(items.Draw(t, "items"), ","+space.Draw(t, "space")) + space.Draw(t, "space") + end
	})
}

// untouchedMessage generates requests, notifications and replies that none of the bridge's rules is about.
func untouchedMessage() *rapid.Generator[string] {
	methods := rapid.OneOf(
		rapid.SampledFrom([]string{"session/prompt", "session/update", "session/request_permission", "session/newer", "fs", "$/cancel_request"}),
		rapid.StringMatching(`_[a-z/]{0,12}`))
	return enclosed("{", rapid.Custom(func(t *rapid.T) []string {
		members := []string{`"jsonrpc":"2.0"`, `"x-unknown": ` + jsonText(1).Draw(t, "unknown")}
		if rapid.Bool().Draw(t, "has id") {
			members = append(members, `"id":`+jsonText(0).Draw(t, "id"))
		}
		body := rapid.SampledFrom([]string{"params", "result", "error"}).Draw(t, "kind")
		if body == "params" {
			members = append(members, `"method" :"`+methods.Draw(t, "method")+`"`)
		}
		return rapid.Permutation(append(members, `"`+body+`":`+jsonText(3).Draw(t, "body"))).Draw(t, "order")
	}), "}")
}

func TestAnyOtherMessageArrivesByteForByte(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		_ = seed.Set("1")
	}
	arrived := make(chan string, 1)
	e := startBridge(t, listen(t, upgrade(func(p peer) {
		for message := p.read(); message != ""; message = p.read() {
			arrived <- message
			p.send(message)
		}
	})), nil)
	rapid.Check(t, func(t *rapid.T) {
		for _, message := range rapid.SliceOfN(untouchedMessage(), 1, 10).Draw(t, "messages") {
			e.send(message)
			if atEditor, atAgent := e.read(), <-arrived; atAgent != message || atEditor != message {
				t.Fatalf("sent   %s\nagent  %s\neditor %s", message, atAgent, atEditor)
			}
		}
	})
}
