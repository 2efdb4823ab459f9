package hosts

import "testing"

func TestASignInNeverEndsOnAnotherHost(t *testing.T) {
	for _, to := range []string{"", "https://example.com", "//example.com", `/\example.com`, "/\t/example.com", "javascript:1", `/a/../\example.com`} {
		if got := LocalPath(to); got != "/" {
			t.Errorf("%q gave %q", to, got)
		}
	}
}

func TestASignInEndsOnThePageThatWasAskedFor(t *testing.T) {
	const page = `/orders/7?folder=a\b&next=//c`
	if got := LocalPath(page); got != page {
		t.Errorf("got %q", got)
	}
}
