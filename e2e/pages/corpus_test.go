package pages

import (
	"encoding/json"
	"flag"
	"path"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/ghosty/ghosty/e2e/harness"
)

var corpus = flag.String("corpus", "first", "the sets of pages in testdata to judge, with commas between")

// mounts start the component of a page, by its framework.
var mounts = map[string]string{
	".jsx":    `import {createElement} from "react"; import {createRoot} from "react-dom/client"; createRoot(document.getElementById("app")).render(createElement(App))`,
	".vue":    `import {createApp} from "vue"; createApp(App).mount("#app")`,
	".svelte": `import {mount} from "svelte"; mount(App, {target: document.getElementById("app")})`,
}

// corpusPage is one file of a corpus. Its name starts with broken-, healthy-, or missed- for a fault that the rules
// are known to pass, and THROWS marks the line that is at fault.
type corpusPage struct {
	name, file, path string
	line             int
}

// readCorpus adds a set's pages to the files of the one app that serves them all.
func readCorpus(t *testing.T, set string, files harness.Files) (pages []corpusPage) {
	archive, err := txtar.ParseFile("testdata/" + set + ".txtar")
	harness.Check(t, err)
	for _, file := range archive.Files {
		kind, text := path.Ext(file.Name), string(file.Data)
		name := set + "-" + strings.ReplaceAll(file.Name, ".", "-")
		page := corpusPage{name: file.Name, file: "public/" + name + ".html", path: "/" + name + ".html"}
		if kind == ".next" {
			page.file = "next/app/" + name + "/page.jsx"
			page.path = "/next/" + name + ".html"
		} else if mount := mounts[kind]; mount != "" {
			page.file = "src/" + name + kind
			files[name+".html"] = `<!doctype html><div id="app"></div><script type="module">import App from "/` + page.file + `"; ` + mount + `</script>`
		}
		if before, _, marked := strings.Cut(text, "THROWS"); marked {
			page.line = strings.Count(before, "\n") + 1
		}
		files[page.file], pages = text, append(pages, page)
	}
	return pages
}

func TestTheCorpusOfPagesIsJudgedRightly(t *testing.T) {
	needsBrowser(t)
	app, err := txtar.ParseFile("testdata/app.txtar")
	harness.Check(t, err)
	files, sets := harness.Files{}, map[string][]corpusPage{}
	for _, file := range app.Files {
		files[file.Name] = string(file.Data)
	}
	for set := range strings.SplitSeq(*corpus, ",") {
		sets[set] = readCorpus(t, set, files)
	}
	owner := harness.Quickstart(t, "--page-check").Owner
	dir, _ := owner.Deploy("corpus", files)

	for set, pages := range sets {
		for _, page := range pages {
			t.Run(set+"/"+page.name, func(t *testing.T) {
				owner.OK(dir, "request", "/front-page", "-X", "PUT", "-d", page.path)
				diagnosis := owner.OK(dir, "diagnose")
				want := "healthy"
				if strings.HasPrefix(page.name, "broken-") {
					want = "page_error"
				}
				equal(t, diagnosis, "verdict", want)
				if unchecked := strings.Contains(diagnosis.Raw, "was not checked"); unchecked != strings.Contains(page.name, "unchecked") {
					t.Errorf("not checked is %v: %s", unchecked, diagnosis.Raw)
				}
				if page.line > 0 {
					place, _ := json.Marshal([]any{page.file, page.line})
					equal(t, diagnosis, `evidence.#(line>0).[file,line]`, string(place))
				}
			})
		}
	}
	equal(t, owner.OK(dir, "request", "/api/writes"), "body", "0")
}
