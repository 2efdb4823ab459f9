package bench

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/ghosty/ghosty/e2e/harness"
)

const goModule = "module app\n\ngo 1.22\n"

// kind is a sort of app. The file that people edit holds MESSAGE, which its front page shows.
type kind struct {
	edited, source string
	others         harness.Files
}

func packageJSON(script string, dependencies ...string) string {
	return fmt.Sprintf(`{"scripts": {%s}, "dependencies": {%s}}`, script, strings.Join(dependencies, ", "))
}

func express(moreDependencies ...string) kind {
	return kind{
		edited: "server.js",
		source: "const app = require('express')()\napp.get('/', (req, res) => res.send('MESSAGE'))\napp.listen(process.env.PORT)\n",
		others: harness.Files{"package.json": packageJSON(`"start": "node server.js"`, append(moreDependencies, `"express": "5.1.0"`)...)},
	}
}

// manyPackages install over 10,000 files.
var manyPackages = []string{`"core-js": "3.52.0"`, `"date-fns": "4.4.0"`, `"lodash": "4.18.1"`, `"rxjs": "7.8.2"`}

func goServer() kind {
	return kind{edited: "main.go", others: harness.Files{"go.mod": goModule}, source: `package main

import (
	"io"
	"net/http"
	"os"
)

func main() {
	http.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { io.WriteString(w, "MESSAGE") })
	http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), nil)
}
`}
}

func viteSite() kind {
	return kind{
		edited: "index.html",
		source: `<title>MESSAGE</title><div id="root"></div><script type="module" src="/main.jsx"></script>`,
		others: harness.Files{
			"package.json": packageJSON(`"build": "vite build"`, `"react": "19.3.1"`, `"react-dom": "19.3.1"`, `"vite": "8.4.6"`),
			"main.jsx":     "import { createRoot } from 'react-dom/client'\ncreateRoot(document.getElementById('root')).render(<h1>Hello</h1>)\n",
		},
	}
}

func staticSite() kind { return kind{edited: "index.html", source: "<h1>MESSAGE</h1>"} }

// withFiles adds source files of about 2 KB, 50 to a folder.
func (k kind) withFiles(count int) kind {
	files := harness.Files{}
	maps.Copy(files, k.others)
	for i := range count {
		files[fmt.Sprintf("src/part%d/file%d.js", i/50, i)] = strings.Repeat(fmt.Sprintf("exports.value%d = () => %d * 2\n", i, i), 60)
	}
	k.others = files
	return k
}

// app is a folder of some kind, with its packages installed and locked.
type app struct {
	kind
	b        *testing.B
	computer *harness.Computer
	dir, url string
}

func newApp(b *testing.B, computer *harness.Computer, k kind) *app {
	a := &app{kind: k, b: b, computer: computer, dir: b.TempDir()}
	harness.Write(b, a.dir, k.others)
	a.rename()
	a.edit()
	if k.others["package.json"] != "" {
		run(b, command(a.dir, npmInstall+" --prefer-offline"))
	}
	return a
}

const npmInstall = "npm install --no-audit --no-fund --no-update-notifier"

// rename makes the folder a new app to the platform.
func (a *app) rename() {
	harness.Check(a.b, os.RemoveAll(a.dir+"/.ghosty"))
	config := map[string]any{"name": unique("app"), "access": "public"}
	if authorities := os.Getenv("npm_config_cafile"); authorities != "" {
		config["env"] = map[string]string{"npm_config_cafile": authorities}
	}
	text, _ := json.Marshal(config)
	harness.Write(a.b, a.dir, harness.Files{"app.config.json": string(text)})
}

func unique(prefix string) string { return fmt.Sprint(prefix, "-", time.Now().UnixNano()) }

// edit changes one line, and returns what the app should now say.
func (a *app) edit() string {
	message := unique("edit")
	harness.Write(a.b, a.dir, harness.Files{a.edited: strings.Replace(a.source, "MESSAGE", message, 1)})
	return message
}

func (a *app) deploy() { a.url = a.computer.OK(a.dir, "deploy").Get("url").String() }

// timeEdit times a change, from saving it to reading it at the app's address.
func (a *app) timeEdit(deploy func()) time.Duration {
	return timed(func() {
		message := a.edit()
		deploy()
		harness.Serves(a.b, a.url, message)
	})
}

func (a *app) editing(name string) contender {
	return contender{name, func() time.Duration { return a.timeEdit(a.deploy) }}
}

func (a *app) startingBare() contender {
	return contender{"its bare start", func() time.Duration { return bareStart(a.b, a.dir, "node server.js") }}
}
