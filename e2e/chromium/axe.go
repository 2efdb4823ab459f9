package chromium

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	"github.com/chromedp/chromedp"
)

//go:embed axe/package.json axe/package-lock.json
var axePackage embed.FS

// axeScript installs axe-core, which checks a page's accessibility, and returns its source.
var axeScript = sync.OnceValues(func() (string, error) {
	dir, err := os.MkdirTemp("", "ghosty-axe")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	files, _ := fs.Sub(axePackage, "axe")
	if err := os.CopyFS(dir, files); err != nil {
		return "", err
	}
	install := exec.Command("npm", "ci", "--prefer-offline", "--no-audit", "--no-fund", "--ignore-scripts")
	install.Dir = dir
	if output, err := install.CombinedOutput(); err != nil {
		return "", fmt.Errorf("install axe-core: %w\n%s", err, output)
	}
	script, err := os.ReadFile(filepath.Join(dir, "node_modules", "axe-core", "axe.min.js"))
	return string(script), err
})

const findViolations = `axe.run({preload: false, resultTypes: ["violations"]}).then(result => result.violations
	.filter(violation => ["serious", "critical"].includes(violation.impact))
	.map(violation => violation.id + ": " + violation.nodes[0].html + "\n" + violation.nodes[0].failureSummary))`

// checkAccessibility fails the test for each serious or critical violation.
func (p *Page) checkAccessibility(name string) {
	p.t.Helper()
	if !Run(p, "look for axe-core", chromedp.Evaluate[bool](`"axe" in window`)) {
		script, err := axeScript()
		if err != nil {
			p.t.Fatal(err)
		}
		Run(p, "load axe-core", chromedp.Evaluate[chromedp.Void](script))
	}
	for _, violation := range Run(p, "run axe-core", chromedp.Evaluate[[]string](findViolations, chromedp.EvalAwaitPromise)) {
		p.t.Errorf("%s breaks the accessibility rule %s", name, violation)
	}
}
