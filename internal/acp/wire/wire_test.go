package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
)

func split(frame string) (parts []string) {
	for part, err := range Split([]byte(frame)) {
		if err != nil {
			parts = append(parts, "!"+string(part))
		} else {
			parts = append(parts, string(part))
		}
	}
	return parts
}

func TestSplitFindsEachMessage(t *testing.T) {
	for name, test := range map[string]struct {
		frame string
		want  []string
	}{
		"spacing on one line is kept": {`{ "b": 1.50, "a": "\u00e9<" }`, []string{`{ "b": 1.50, "a": "\u00e9<" }`}},
		"line ending":                 {"{\"a\":1}\r\n", []string{`{"a":1}`}},
		"blank":                       {" \r\n", nil},
		"joined by lines":             {"{\"a\":1}\n\n{\"b\":2}\n", []string{`{"a":1}`, `{"b":2}`}},
		"joined by nothing":           {`{"a":1}{"b":2} [3]`, []string{`{"a":1}`, `{"b":2}`, `[3]`}},
		"pretty and joined":           {"{\r\n  \"z\": 1e0,\r\n  \"a\": \"x y<\"\r\n}\n{\"b\": 2}", []string{`{"z":1e0,"a":"x y<"}`, `{"b": 2}`}},
		"lone carriage return":        {"{\"a\":\r{\"b\":1}\r}", []string{`{"a":{"b":1}}`}},
		"noise between":               {"{\"a\":1}\nready!\n42 left\n{\"b\":2}", []string{`{"a":1}`, "!ready!", "!42 left", `{"b":2}`}},
		"cut short":                   {"{\"a\":\"x\n{\"b\":2}\n{\"c\":", []string{`!{"a":"x`, `{"b":2}`, `!{"c":`}},
	} {
		t.Run(name, func(t *testing.T) {
			if got := split(test.frame); !slices.Equal(got, test.want) {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestSplitRefusesEndlessNesting(t *testing.T) {
	for _, err := range Split(bytes.Repeat([]byte("["), 16<<20)) {
		if !errors.Is(err, ErrNotJSON) {
			t.Fatalf("got %v", err)
		}
	}
}

func FuzzSplit(f *testing.F) {
	for _, seed := range []string{`{"a":1}`, "{\n}\n[1]", "x\n{}", `{"a":"`, "{}\u00a0{}", "1 {}"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, frame []byte) {
		for message, err := range Split(frame) {
			if err == nil && (!json.Valid(message) || bytes.ContainsAny(message, "\r\n")) {
				t.Fatalf("%q is not one line of JSON", message)
			}
		}
	})
}

func TestLinesLoseOnlyTheirFraming(t *testing.T) {
	long := strings.Repeat("x", 3*bufferSize)
	lines := NewLineReader(strings.NewReader("\uFEFFa\r\n\n" + long + "\n b "))
	for _, want := range []string{"a", "", long, " b "} {
		if line, err := lines.Next(); err != nil || string(line) != want {
			t.Fatalf("got %.20q, %v; want %.20q", line, err, want)
		}
	}
	if _, err := lines.Next(); err != io.EOF {
		t.Fatalf("got %v at the end", err)
	}
}

func TestAnUndeliverableMessageLeavesNobodyWaiting(t *testing.T) {
	back, onward := Undeliverable([]byte(`{"id":"a","method":"m","params":{"text":"cut sh`), "no")
	if string(back) != `{"jsonrpc":"2.0","id":"a","error":{"code":-32600,"message":"no"}}` || onward != nil {
		t.Errorf("request: %s, %s", back, onward)
	}
	back, onward = Undeliverable([]byte(`{"id":7,"result":{"text":"cut sh`), "no")
	if string(onward) != `{"jsonrpc":"2.0","id":7,"error":{"code":-32603,"message":"no"}}` || back != nil {
		t.Errorf("reply: %s, %s", back, onward)
	}
	if back, onward = Undeliverable([]byte(`{"method":"m","params":"cut sh`), "no"); back != nil || onward != nil {
		t.Errorf("notification: %s, %s", back, onward)
	}
}
