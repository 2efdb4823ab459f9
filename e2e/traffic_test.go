package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/client"
	"github.com/ghosty/ghosty/e2e/harness"
)

func TestABuilderSeesWhatARunningAppDoes(t *testing.T) {
	t.Parallel()
	const secret = "marker/0123+456789"
	p := harness.Quickstart(t)
	dir := p.Owner.Folder("talker", harness.Files{
		"app.config.json": `{"name": "talker"}`,
		"server.js": harness.NodeServer(`
			const key = process.env.KEY
			console.log('Asked for', req.url)
			if (req.url === '/broken') return res.writeHead(500).end()
			if (req.url === '/away') return res.writeHead(302, {Location: '/?key=' + encodeURIComponent(key)}).end()
			if (req.url === '/key') return res.write(key.slice(0, 5), () => res.end(key.slice(5) + ' ' + btoa(key)))
			if (req.url === '/dump') {
				const dump = require('util').format(Buffer.from(key), new TextEncoder().encode(key), 13000, true)
				console.log(dump.replace(/\s+/g, ' '))
				return res.end(dump)
			}
			if (req.url === '/events') return res.writeHead(200, {'Content-Type': 'text/event-stream'}).write('data: 1\n')
			res.write([req.method, req.url, req.headers['x-ghosty-user-role'], req.headers['content-type'], ''].join(' '))
			req.pipe(res)`),
	})
	p.Owner.PipeOK(secret, dir, "secrets", "set", "KEY")
	p.Owner.PipeOK("3000", dir, "secrets", "set", "MAIL_PORT")
	p.Owner.PipeOK("true", dir, "secrets", "set", "MAIL_TLS")
	url := p.Owner.OK(dir, "deploy").Get("url").String()
	c, app := p.Owner.Client(), api.AppRef{App: "talker"}
	request := func(in api.RequestAppInput) api.AppAnswer {
		in.AppRef = app
		answer, err := client.Call(t.Context(), c, api.RequestApp, in)
		harness.Check(t, err)
		return answer
	}

	t.Run("its answer, with no secret", func(t *testing.T) {
		for in, want := range map[*api.RequestAppInput]api.AppAnswer{
			{Path: "items?q=a b", Method: "post", Body: `{"a":1}`}: {Status: 200, Body: `POST /items?q=a%20b owner application/json {"a":1}`},
			{Path: url + "/key"}:        {Status: 200, Body: "[redacted] [redacted]"},
			{Path: "/key", MaxBytes: 4}: {Status: 200, Body: "[red", Truncated: true},
			{Path: "/away"}:             {Status: 302, Location: "/?key=[redacted]"},
			{Path: "/events"}:           {Status: 200, ContentType: "text/event-stream", Body: "data: 1\n", Truncated: true},
		} {
			if got := request(*in); got != want {
				t.Errorf("%s gave %+v", in.Path, got)
			}
		}
		p.Owner.Fails(api.CodeInvalidInput, dir, "request", p.AppURL)
		p.Owner.Fails(api.CodeNotFound, dir, "request", "/", "--preview", "absent")
	})

	t.Run("no dump of a secret's bytes, and settings as they are", func(t *testing.T) {
		const want = "<Buffer [redacted]> Uint8Array(18) [ [redacted] ] 13000 true"
		if got := request(api.RequestAppInput{Path: "/dump"}).Body; strings.Join(strings.Fields(got), " ") != want {
			t.Errorf("got %q", got)
		}
		harness.Eventually(t, "the dump in its log", func() bool {
			return strings.Contains(fmt.Sprint(p.Owner.OK(dir, "logs").Get("lines").Value()), want)
		})
	})

	t.Run("what it prints, as it prints it", func(t *testing.T) {
		tail := p.Owner.OK(dir, "logs")
		following := api.AppLogsInput{AppRef: app, Paging: api.Paging{Cursor: tail.Get("next_cursor").String()}, Grep: "FOLLOWED", WaitSeconds: 30}
		go p.Owner.Run(dir, "request", "/followed/"+secret)
		page, err := client.Call(t.Context(), c, api.GetAppLogs, following)
		if err != nil || len(page.Lines) != 1 || !strings.HasSuffix(page.Lines[0], "Z Asked for /followed/[redacted]") {
			t.Errorf("got %q, %v", page.Lines, err)
		}
		if lines := p.Owner.OK(dir, "logs", "--since", "2999-01-01").Get("lines").Array(); len(lines) != 0 {
			t.Errorf("got %s", lines)
		}
	})

	t.Run("its requests, and who answered each", func(t *testing.T) {
		request(api.RequestAppInput{Path: "/broken"})
		answerBody(t, http.StatusUnauthorized, beginRequest(t, client.HTTP(), "POST", url+"/hook/"+secret+"?token=query", nil))
		listed := p.Owner.OK(dir, "logs", "--requests")
		got := listed.Get(`requests.#.[method,path,status,answered_by]`).Raw
		if !strings.HasPrefix(got, `[["POST","/hook/[redacted]",401,"edge"],["GET","/broken",500,"app"]`) || strings.Contains(got, "?") {
			t.Errorf("got %s", got)
		}

		traffic, err := client.Call(t.Context(), c, api.GetTraffic, api.TrafficInput{AppRef: app})
		harness.Check(t, err)
		var total api.TrafficMinute
		for _, minute := range traffic.Minutes {
			total.Requests, total.Errors, total.MemoryMB = total.Requests+minute.Requests, total.Errors+minute.Errors, total.MemoryMB+minute.MemoryMB
		}
		if len(traffic.Minutes) != 60 || total.Requests < 7 || total.Errors != 1 || total.MemoryMB == 0 {
			t.Errorf("%d minutes add up to %+v", len(traffic.Minutes), total)
		}

		p.Stop()
		p.Start()
		if after := p.Owner.OK(dir, "logs", "--requests").Get("requests").Raw; after != listed.Get("requests").Raw {
			t.Errorf("after a restart, got %s", after)
		}
	})
}
