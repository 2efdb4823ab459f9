package connections

import (
	"bytes"

	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

// tokenKeys are where model APIs report use: first what went in, then what came out.
var tokenKeys = [...]string{
	`"input_tokens"`, `"cache_creation_input_tokens"`, `"cache_read_input_tokens"`, `"prompt_tokens"`, `"promptTokenCount"`,
	`"output_tokens"`, `"completion_tokens"`, `"candidatesTokenCount"`, `"thoughtsTokenCount"`,
}

const inputKeys = 5

// tokenCounter reads tokens from an answer as it passes, whether one JSON value or a stream of them.
// A stream repeats running totals, so each key's largest value holds. A key in a model's own text has its quotes escaped.
type tokenCounter struct {
	window  []byte
	largest [len(tokenKeys)]int64
}

func (c *tokenCounter) Write(part []byte) (int, error) {
	const overlap = 64 // Longer than a key with its number, which a part may end in the middle of.
	c.window = append(c.window, part...)
	for i, key := range tokenKeys {
		for rest, found := c.window, true; found; {
			if _, rest, found = bytes.Cut(rest, []byte(key)); found {
				c.largest[i] = max(c.largest[i], leadingNumber(bytes.TrimLeft(rest, ": ")))
			}
		}
	}
	c.window = c.window[:copy(c.window, c.window[max(0, len(c.window)-overlap):])]
	return len(part), nil
}

func leadingNumber(text []byte) (n int64) {
	for _, digit := range text[:min(len(text), 10)] {
		if digit < '0' || digit > '9' {
			break
		}
		n = 10*n + int64(digit-'0')
	}
	return n
}

func (c *tokenCounter) use() (use store.Use) {
	for i, n := range c.largest {
		if i < inputKeys {
			use.InputTokens += n
		} else {
			use.OutputTokens += n
		}
	}
	return use
}
