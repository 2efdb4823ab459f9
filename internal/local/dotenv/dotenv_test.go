package dotenv

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func readText(t *testing.T, text string) (map[string]string, error) {
	path, variables := filepath.Join(t.TempDir(), ".env"), map[string]string{"EARLIER": "e"}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return variables, Read(path, variables, FromEnvironment)
}

func TestAnEnvFileIsReadAsPeopleWriteIt(t *testing.T) {
	t.Setenv("OUTER", "o")
	for text, want := range map[string]string{
		"\n# Keys\n  export A = two words  \n": "two words",
		"A=`it's \"so\"`":                      `it's "so"`,
		"A: colon":                             "colon",
		"\xff\xfeA\x00=\x00\xf1\x00\r\x00":     "ñ",
		"A=first\nA=":                          "",
		"A= # ask the owner":                   "",
		"A=a#b # note":                         "a#b",
		"A=#fff":                               "#fff",
		`A=it's {"a":1}`:                       `it's {"a":1}`,
		`A=C:\Users\new`:                       `C:\Users\new`,
		`A="C:\Users\\new\\" # note`:           `C:\Users\new\`,
		`A="say \"hi\" # twice"#note`:          `say "hi" # twice`,
		"A=\"BEGIN\r\nB= #x\\nEND\"\r\n":       "BEGIN\nB= #x\nEND",
		`A='$a ${EARLIER} \n'`:                 `$a ${EARLIER} \n`,
		`A=pa$$W0RD$X9\${EARLIER}`:             "pa$$W0RD$X9${EARLIER}",
		`A="${EARLIER}${OUTER}${UNSET:-d}"`:    "eod",
	} {
		variables, err := readText(t, text)
		if got, set := variables["A"]; err != nil || !set || got != want {
			t.Errorf("%q gave %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestAMistakeInAnEnvFileIsNamedByItsLineAlone(t *testing.T) {
	for _, mistake := range []string{"marker", "=marker", `B="marker`, `B="a"marker`} {
		_, err := readText(t, "A='two\nlines'\n"+mistake+"\nC=1\n")
		if err == nil || !strings.HasPrefix(err.Error(), "Line 3 ") || strings.Contains(err.Error(), "marker") {
			t.Errorf("%q gave %v", mistake, err)
		}
	}
}
