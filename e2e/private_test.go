package e2e

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/ghosty/ghosty/client"
	"github.com/ghosty/ghosty/e2e/chromium"
	"github.com/ghosty/ghosty/e2e/harness"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/infra/store/storetest"
)

func mirrorConfig(access string) harness.Files {
	return harness.Files{
		"app.config.json": fmt.Sprintf(`{"name": "mirror", "access": %q, "publicPaths": ["/hooks"]}`, access),
		"server.js":       mirrorApp,
	}
}

// enterApp signs a person in to the console and then to an app.
func enterApp(t *testing.T, p *harness.Platform, email, url string) *http.Client {
	t.Helper()
	visitor := p.Visitor(email)
	answerBody(t, http.StatusOK, beginRequest(t, visitor, "GET", url, nil, "Accept", "text/html"))
	return visitor
}

func TestAPrivateAppOpensOnlyToThoseSignedIn(t *testing.T) {
	t.Parallel()
	p := harness.Quickstart(t)
	p.Join("demo", "member@example.com", store.RoleMember)
	p.Join("other", "outsider@example.com", store.RoleOwner)
	_, url := p.Owner.Deploy("mirror", mirrorConfig("workspace"))
	missing := strings.Replace(url, "mirror", "absent", 1)
	stranger, member := client.HTTP(), enterApp(t, p, "member@example.com", url)

	t.Run("a browser comes back to the page it asked for", func(t *testing.T) {
		page := chromium.Open(t)
		page.Go(p.ConsoleLink("member@example.com"))
		page.Go(url + "/orders?page=2#top")
		page.Sees(`"url":"/orders?page=2"`, `"x-ghosty-user-email":"member@example.com"`, `"x-ghosty-user-role":"member"`)
		if page.URL() != url+"/orders?page=2#top" || strings.Contains(page.Text(), "cookie") {
			t.Errorf("at %s the app got %s", page.URL(), page.Text())
		}
		page.Go(missing)
		page.Sees("This app is private, or doesn’t exist", "member@example.com")
		page.Look("edge-private")
	})

	t.Run("nobody can tell it from a missing app", func(t *testing.T) {
		outsider := p.Visitor("outsider@example.com")
		for _, c := range []struct {
			who            *http.Client
			method, accept string
			status         int
		}{
			{stranger, "GET", "text/html", 302}, {stranger, "GET", "*/*", 401}, {stranger, "POST", "text/html", 401}, {outsider, "GET", "text/html", 404},
		} {
			private := answerBody(t, c.status, beginRequest(t, c.who, c.method, url, nil, "Accept", c.accept))
			if absent := answerBody(t, c.status, beginRequest(t, c.who, c.method, missing, nil, "Accept", c.accept)); private != absent {
				t.Errorf("%s differs from %s", private, absent)
			}
		}
	})

	t.Run("a code works once, in the browser that asked for it", func(t *testing.T) {
		stepwise := p.Visitor("member@example.com")
		stepwise.CheckRedirect = stranger.CheckRedirect
		next := url
		for range 2 {
			next = beginRequest(t, stepwise, "GET", next, nil, "Accept", "text/html").Header.Get("Location")
		}
		other := *stepwise
		other.Jar, _ = cookiejar.New(nil)
		answerBody(t, http.StatusFound, beginRequest(t, &other, "GET", url, nil, "Accept", "text/html"))
		answerBody(t, http.StatusBadRequest, beginRequest(t, &other, "GET", next, nil))
		answerBody(t, http.StatusFound, beginRequest(t, stepwise, "GET", next, nil))
		answerBody(t, http.StatusBadRequest, beginRequest(t, stepwise, "GET", next, nil))
	})

	t.Run("its cookie opens no other app", func(t *testing.T) {
		_, second := p.Owner.Deploy("second", harness.Files{"app.config.json": `{"name": "second"}`, "index.html": "second"})
		cookie := beginRequest(t, member, "GET", url, nil).Request.Header.Get("Cookie")
		answerBody(t, http.StatusOK, beginRequest(t, stranger, "GET", url, nil, "Cookie", cookie))
		answerBody(t, http.StatusUnauthorized, beginRequest(t, stranger, "GET", second, nil, "Cookie", cookie))
	})

	t.Run("another origin cannot use the sign-in", func(t *testing.T) {
		answerBody(t, http.StatusOK, beginRequest(t, member, "POST", url, nil, "Origin", url))
		answerBody(t, http.StatusOK, beginRequest(t, member, "GET", url, nil, "Sec-Fetch-Site", "same-site"))
		answerBody(t, http.StatusForbidden, beginRequest(t, member, "POST", url, nil, "Sec-Fetch-Site", "same-site"))
		answerBody(t, http.StatusForbidden, beginRequest(t, member, "POST", url, nil, "Origin", "null"))
		answerBody(t, http.StatusForbidden, beginRequest(t, member, "GET", url, nil, "Origin", p.AppURL))
		if _, answer, _ := dialMirror(member, url, p.AppURL); answer == nil || answer.StatusCode != http.StatusForbidden {
			t.Errorf("a WebSocket got %v", answer)
		}
	})

	t.Run("a webhook arrives whole, with no identity, and opens nothing else", func(t *testing.T) {
		const body = "{ \"paid\" :\r\n\"é\" }\x00"
		for _, who := range []*http.Client{stranger, member} {
			seen := mirrored(t, beginRequest(t, who, "POST", url+"/hooks/pay", strings.NewReader(body), "X-Signature", "signed"))
			if seen.Get("sha256").String() != fmt.Sprintf("%x", sha256.Sum256([]byte(body))) || seen.Get("headers.x-signature").String() != "signed" || strings.Contains(seen.Raw, "ghosty") {
				t.Errorf("the app got %s", seen)
			}
		}
		for _, path := range []string{"/hooksmith", "/hooks/../admin", "/hooks/%2e%2e/admin", "/hooks/..;/admin", "/hooks%2f..%2fadmin", "//hooks"} {
			answerBody(t, http.StatusUnauthorized, beginRequest(t, stranger, "GET", url+path, nil))
		}
	})

	t.Run("no shared cache may keep its pages", func(t *testing.T) {
		if header := beginRequest(t, member, "GET", url, nil).Header; header.Get("Cache-Control") != "private" || header.Get("CDN-Cache-Control") != "" {
			t.Errorf("got %v", header)
		}
	})

	t.Run("a page can ask who is signed in", func(t *testing.T) {
		answerBody(t, http.StatusUnauthorized, beginRequest(t, stranger, "GET", url+"/.ghosty/me", nil))
		if me := mirrored(t, beginRequest(t, member, "GET", url+"/.ghosty/me", nil)); me.Get("email").String() != "member@example.com" {
			t.Errorf("got %s", me)
		}
	})
}

func TestAccessEndsAtOnceAndOutlastsARestart(t *testing.T) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) { checkAccessEnds(t, harness.Quickstart(t)) })
	t.Run("postgres", func(t *testing.T) {
		checkAccessEnds(t, harness.Quickstart(t, "--database-url", storetest.PostgresURL(t)))
	})
}

func checkAccessEnds(t *testing.T, p *harness.Platform) {
	const email = "member@example.com"
	p.Join("demo", email, store.RoleMember)
	dir, url := p.Owner.Deploy("mirror", mirrorConfig("public"))
	seenAs := func(c *http.Client) string {
		return gjson.Get(answerBody(t, http.StatusOK, beginRequest(t, c, "GET", url, nil)), "headers.x-ghosty-user-email").String()
	}
	closed := func(c *http.Client) { answerBody(t, http.StatusUnauthorized, beginRequest(t, c, "GET", url, nil)) }

	member := enterApp(t, p, email, url+"/.ghosty/sign-in")
	p.Stop()
	p.Start()
	if seenAs(member) != email || seenAs(client.HTTP()) != "" {
		t.Error("a public app is not told who signed in to it")
	}

	// The app becomes private.
	strangerCut, memberCut := openStreams(t, client.HTTP(), url), openStreams(t, member, url)
	harness.Write(t, dir, mirrorConfig("invited"))
	p.Owner.OK(dir, "deploy")
	closed(client.HTTP())
	closed(member)
	strangerCut()
	memberCut()

	// An invitation is withdrawn.
	p.Owner.OK(dir, "viewers", "add", email)
	memberCut = openStreams(t, member, url)
	p.Owner.OK(dir, "viewers", "rm", email)
	closed(member)
	memberCut()

	// The person signs out of the console.
	p.Owner.OK(dir, "viewers", "add", email)
	memberCut = openStreams(t, member, url)
	beginRequest(t, member, "POST", p.Console+"/sign-out", nil)
	closed(member)
	memberCut()
}
