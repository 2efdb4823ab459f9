package bench

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"testing"
	"time"

	"github.com/ghosty/ghosty/client"
	"github.com/ghosty/ghosty/e2e/harness"
)

func expressSaying(text string) harness.Files {
	return harness.Files{"server.js": fmt.Sprintf(
		"const app = require('express')()\napp.get('/', (req, res) => res.send(%q))\napp.listen(process.env.PORT)\n", text)}
}

// expressApp is an installed Express app in a folder, with its lockfile.
func expressApp(b *testing.B, c *harness.Computer, name string) (dir string) {
	dir = c.Folder(name, expressSaying("first"))
	harness.Write(b, dir, harness.Files{"package.json": `{"scripts": {"start": "node server.js"}, "dependencies": {"express": "5.1.0"}}`})
	install := exec.Command("npm", "install")
	install.Dir = dir
	harness.Check(b, install.Run())
	return dir
}

// bareStart times a server from the start of its process to its first answer, with no platform.
func bareStart(b *testing.B, dir string, command ...string) time.Duration {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	harness.Check(b, err)
	port := strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	listener.Close()
	server := exec.Command(command[0], command[1:]...)
	server.Dir, server.Env = dir, append(os.Environ(), "PORT="+port, "NODE_ENV=production")
	defer func() { server.Process.Kill(); server.Wait() }()

	return timed(func() {
		harness.Check(b, server.Start())
		for deadline := time.Now().Add(harness.Patience); ; time.Sleep(time.Millisecond) {
			if status, _, err := harness.Fetch(client.HTTP(), "http://127.0.0.1:"+port); status == http.StatusOK {
				return
			} else if time.Now().After(deadline) {
				b.Fatalf("the bare server never answered: %d, %v", status, err)
			}
		}
	})
}

// edit times a change to a folder, from saving it to reading it at the app's address.
func edit(b *testing.B, dir, url string, saying func(text string) harness.Files, deploy func()) time.Duration {
	text := "edit " + time.Now().String()
	return timed(func() {
		harness.Write(b, dir, saying(text))
		deploy()
		harness.Serves(b, url, text)
	})
}

func BenchmarkExpressEdit(b *testing.B) {
	p := harness.Quickstart(b)
	dir := expressApp(b, p.Owner, "express")
	url := p.Owner.OK(dir, "deploy").Get("url").String()
	race("A one-line edit of an Express app, to its new answer", 21,
		contender{"bare start", func(int) time.Duration { return bareStart(b, dir, "node", "server.js") }},
		contender{"ghosty deploy", func(int) time.Duration {
			return edit(b, dir, url, expressSaying, func() { p.Owner.OK(dir, "deploy") })
		}},
	)
}
