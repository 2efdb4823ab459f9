package pathprefix

import (
	"net/url"
	"testing"
)

func TestAPrefixCoversOnlyWhatIsPlainlyBelowIt(t *testing.T) {
	for want, targets := range map[bool][]string{
		true: {"/hooks", "/hooks/", "/hooks?x=../y", "/hooks/pay", "/hooks/a%20b", "/hooks/a%2Fb", "/hooks/v1..2", "/hooks/caf%C3%A9", "/hooks/a;b=1"},
		false: {
			"/", "/hook", "/hooksmith", "/Hooks/pay", "//hooks/pay", "/x/../hooks", "/%68ooks/pay", "/hooks%2Fpay", "/hooks;x/pay", "/admin?/hooks",
			"/hooks/..", "/hooks/../admin", "/hooks/%2e%2E/admin", "/hooks/.%2e/admin", "/hooks/..%2fadmin", "/hooks/x%2f..%2f..%2fadmin",
			"/hooks/%252e%252e/admin", "/hooks/..;/admin", `/hooks/..\admin`, "/hooks/x%5c..%5c..%5cadmin", "/hooks/.%09./admin", "/hooks/%00",
			"/hooks/%c0%ae%c0%ae/admin", "/hooks/%EF%BC%8E%EF%BC%8E/admin", "/hooks/%20../admin",
		},
	} {
		for _, target := range targets {
			address, err := url.ParseRequestURI(target)
			if err != nil {
				t.Fatal(err)
			}
			if Match("/hooks", address) != want || MatchAny([]string{"/other", "/hooks/"}, address) != want {
				t.Errorf("%s: want %v", target, want)
			}
		}
	}
}
