package redact

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/url"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

const awkward = "p@ss \"w'rd\\/é<😀>&~*!(x)+=?\t\u2028end"

func TestSpellingsByGoAreHidden(t *testing.T) {
	quoted, _ := json.Marshal(awkward)
	r := New([]string{awkward})
	for text, want := range map[string]string{
		awkward:                                 Mask,
		string(quoted):                          `"` + Mask + `"`,
		strconv.Quote(awkward):                  `"` + Mask + `"`,
		url.QueryEscape(awkward):                Mask,
		url.PathEscape(awkward):                 Mask,
		url.UserPassword("u", awkward).String(): "u:" + Mask,
		hex.EncodeToString([]byte(awkward)):     Mask,
	} {
		if got := r.String("a " + text + " b"); got != "a "+want+" b" {
			t.Errorf("%s became %s", text, got)
		}
	}
}

func TestSpellingsByNodeAndPythonAreHidden(t *testing.T) {
	for _, command := range [][]string{
		{"node", "-e", `const s = process.argv[1], b = Buffer.from(s)
			for (const line of [encodeURIComponent(s), encodeURI(s), new URLSearchParams({s}).toString().slice(2), JSON.stringify(s),
				b.toString("base64"), b.toString("base64url"), b.toString("hex")]) console.log(line)`},
		{"python3", "-c", `import sys, json, base64, urllib.parse as u
s = sys.argv[1]
print(u.quote(s), u.quote(s, safe=""), u.quote_plus(s), json.dumps(s), json.dumps(s, ensure_ascii=False), base64.b64encode(s.encode()).decode(), sep="\n")`},
	} {
		output, err := exec.Command(command[0], append(command[1:], awkward)...).Output()
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(New([]string{awkward}).String(string(output))) {
			if strings.Trim(line, "\"\n") != Mask {
				t.Errorf("%s left %s", command[0], line)
			}
		}
	}
}

func TestBase64IsHiddenAtEveryAlignment(t *testing.T) {
	const secret = "sk_live_???>>>0123456789"
	r := New([]string{secret})
	for _, alphabet := range []*base64.Encoding{base64.StdEncoding, base64.RawURLEncoding} {
		for _, around := range [][2]string{{"u:", ""}, {"me:", "x"}, {"api:", "yz"}, {"", "\n"}} {
			got := r.String(alphabet.EncodeToString([]byte(around[0] + secret + around[1])))
			if rest := strings.Replace(got, Mask, "", 1); len(rest) > 2*len(around[0]+around[1])+3 {
				t.Errorf("%q around the secret left %s", around, got)
			}
		}
	}
}

func TestEachLineOfAKeyIsHidden(t *testing.T) {
	r := New([]string{"{\r\n  MIIEvQIBADANBgkq\r\n  hkiG9w0BAQEFAASC\r\n}\r\n"})
	got := r.String("web | {\nweb | MIIEvQIBADANBgkq\nweb | hkiG9w0BAQEFAASC\n")
	if want := "web | {\nweb | " + Mask + "\nweb | " + Mask + "\n"; got != want {
		t.Errorf("got %q", got)
	}
}

func TestThePasswordOfAURLIsHiddenByItself(t *testing.T) {
	r := New([]string{"postgres://shop:p%40ss-0123456@db.example.com/shop", "postgres://postgres:postgres@db.example.com/shop"})
	if got, want := r.String("{ user: 'postgres', password: 'p@ss-0123456' }"), "{ user: 'postgres', password: '"+Mask+"' }"; got != want {
		t.Errorf("got %q", got)
	}
}

func TestAHighlightInsideASecretDoesNotSaveIt(t *testing.T) {
	var out strings.Builder
	w := New([]string{"sk-0123456789"}).Writer(&out)
	for _, b := range []byte("key=\x1b[01;31m\x1b[Ksk-01\x1b[m2345\x1b(B\x1b[m6789\n") {
		w.Write([]byte{b})
	}
	if out.String() != "key="+Mask+"\n" {
		t.Errorf("got %q", out.String())
	}
}

func TestTextWithNoSecretIsUnchangedAndNotDelayed(t *testing.T) {
	for _, r := range []*Redactor{nil, New(nil), New([]string{"", "1", "hunter22"})} {
		var out strings.Builder
		io.WriteString(r.Writer(&out), "hunter 1 listens\n")
		if out.String() != "hunter 1 listens\n" {
			t.Errorf("got %q", out.String())
		}
	}
}

// Two letters make secrets overlap and nest as often as they can.
func TestAnySplitHidesExactlyTheSecrets(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	word := func(length int) string {
		letters := make([]byte, length)
		for i := range letters {
			letters[i] = "xy"[random.IntN(2)]
		}
		return string(letters)
	}
	for range 1000 {
		values, text := []string{word(4), word(5), word(9)}, word(60)
		kept := []byte(text)
		for i := range text {
			for _, value := range values {
				if strings.HasPrefix(text[i:], value) {
					copy(kept[i:], strings.Repeat(" ", len(value)))
				}
			}
		}
		r := New(values)
		var out strings.Builder
		w := r.Writer(&out)
		for rest := text; rest != ""; {
			size := min(len(rest), 1+random.IntN(7))
			io.WriteString(w, rest[:size])
			rest = rest[size:]
		}
		w.Close()
		if got := out.String(); got != r.String(text) || strings.ReplaceAll(got, Mask, "") != strings.ReplaceAll(string(kept), " ", "") {
			t.Fatalf("%q in %q gave %q, and whole %q", values, text, got, r.String(text))
		}
	}
}

func TestALongRunOfASecretIsOneMask(t *testing.T) {
	if got := New([]string{strings.Repeat("a", 10_000)}).String(strings.Repeat("a", 1<<20)); got != Mask {
		t.Errorf("got %d bytes", len(got))
	}
}

func TestADumpOfASecretsBytesIsHiddenEvenWhereItIsCutShort(t *testing.T) {
	for _, secret := range []string{"sk_live_01234", "sk_live_" + strings.Repeat("0123456789", 9)} {
		output, err := exec.Command("node", "-e", `const s = process.argv[1]
			console.log(Buffer.from(s))
			console.log({ body: Buffer.from("-".repeat(41) + s) })
			console.log(JSON.stringify(Buffer.from(s)))`, secret).Output()
		if err != nil {
			t.Fatal(err)
		}
		got := New([]string{secret}).String(string(output) + fmt.Sprintf("%v % X", []byte(secret), secret))
		for _, left := range []string{"73 6b", "73 6B", "5f", " 30", "115", "107", "48,"} {
			if strings.Contains(got, left) || strings.Count(got, Mask) != 5 {
				t.Errorf("%q is left in\n%s", left, got)
			}
		}
	}
}

func TestSettingsAreLeftAloneAndShortSecretsAreNot(t *testing.T) {
	r := New(Values(map[string]string{
		"PORT": "3000", "SHIPPING_DAYS": "1440", "DEBUG": "true", "USE_API_KEY": "False", "NODE_ENV": "production",
		"DOOR_PIN": "4821", "DBPASS": "test", "ACCOUNT": "482913", "WORD": "otter",
	}))
	const ordinary = `{"total":13000,"minutes":1440,"ok":true,"late":False,"env":"production"} `
	if got := r.String(ordinary + "4821 test 482913 otter"); got != ordinary+strings.TrimSpace(strings.Repeat(Mask+" ", 4)) {
		t.Errorf("got %s", got)
	}
}

func TestAUint8ArrayIsHiddenHoweverItIsWrappedAndSplit(t *testing.T) {
	for _, secret := range []string{"abc123", "sk_live_01234", "sk_live_" + strings.Repeat("0a1z2y3456", 11)} {
		output, err := exec.Command("node", "-e", `const bytes = new TextEncoder().encode(process.argv[1])
			console.log(bytes, { a: { key: bytes } }, bytes.buffer, JSON.stringify(bytes))
			console.log(require('util').inspect(bytes, { colors: true }))`, secret).Output()
		if err != nil {
			t.Fatal(err)
		}
		r := New([]string{secret})
		var split strings.Builder
		w := r.Writer(&split)
		for _, b := range output {
			w.Write([]byte{b})
		}
		w.Close()
		got := split.String()
		left := regexp.MustCompile(`Uint8(Array\(\d+\)|Contents)|byteLength\]?: \d+|\d+ more`).ReplaceAllString(got, "")
		if got != r.String(string(output)) || strings.Count(got, Mask) != 5 || strings.ContainsAny(left, "0123456789") {
			t.Errorf("%s left\n%s", secret, got)
		}
	}
}

func TestPaddingIsKeptOutsideASecretAndHeldBackOnlySoFar(t *testing.T) {
	r := New([]string{"red, green,  blue"})
	if got, want := r.String("a,  b,\n red, green,  blue,  red,  c"), "a,  b,\n "+Mask+",  red,  c"; got != want {
		t.Errorf("got %q", got)
	}
	var out strings.Builder
	text := "red," + strings.Repeat(" ", 2*longestPadding)
	if io.WriteString(r.Writer(&out), text); out.String() != text {
		t.Errorf("got %q", out.String())
	}
}
