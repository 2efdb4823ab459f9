package appconfig

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// PlansBuild reports whether the config has a key that only a detected app can use, and a Dockerfile cannot.
func (c Config) PlansBuild() bool {
	return c.Install != "" || c.Build != "" || c.Static != "" || len(c.Packages) > 0
}

// checkImage leaves a clean path to the Dockerfile, and the packages in order and each once.
func (p *parser) checkImage(c *Config) {
	p.checkCount("packages", len(c.Packages))
	for i, given := range c.Packages {
		c.Packages[i] = strings.ToLower(strings.TrimSpace(given))
		if !regexp.MustCompile(`^[a-z0-9][a-z0-9+.-]{0,100}[a-z0-9+]$`).MatchString(c.Packages[i]) {
			p.fail(indexed("packages", i), quote(given)+" is not the name of a Debian package.", `Give each its own entry, without a version, as in ["ffmpeg", "poppler-utils"].`)
		}
	}
	slices.Sort(c.Packages)
	if c.Packages = slices.Compact(c.Packages); c.Dockerfile == "" {
		return
	}
	file := path.Clean(strings.ReplaceAll(strings.TrimSpace(c.Dockerfile), `\`, "/"))
	if !fs.ValidPath(file) || file == "." || strings.ContainsFunc(file, unicode.IsControl) {
		p.fail("dockerfile", quote(c.Dockerfile)+" is not a file inside the app.", `Name it from the app's own folder, such as "Dockerfile" or "docker/web.Dockerfile".`)
	}
	if c.Dockerfile = file; c.PlansBuild() {
		p.fail("dockerfile", `"dockerfile" cannot be used with "install", "build", "static" or "packages".`, "Remove those, and have the Dockerfile do that work.")
	}
}
