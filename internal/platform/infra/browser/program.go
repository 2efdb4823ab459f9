// Package browser opens an app's pages in Chromium.
//
// The browser is trusted no more than the page. Each site gets its own, in a sandbox of that app, and it holds no
// credential: it reaches the site through a listener in that sandbox, and the server says who is asking.
package browser

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// ErrNone means that the machine has no browser to use.
var ErrNone = errors.New("this server has no Chromium")

// usualPlaces holds real programs. Those on PATH are scripts or snaps, which need files that a sandbox lacks.
var usualPlaces = [...]string{
	"/usr/lib/chromium/chromium-headless-shell", "/usr/lib/chromium/chromium", "/usr/lib/chromium/chrome",
	"/usr/lib64/chromium-browser/headless_shell", "/usr/lib64/chromium-browser/chromium-browser", "/opt/google/chrome/chrome",
	"/Applications/Chromium.app/Contents/MacOS/Chromium", "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
}

// Find returns the real path of the program that the operator chose, or else of one in the usual places.
func Find(chosen string) (string, error) {
	if runtime.GOOS == "windows" {
		return "", fmt.Errorf("%w that it can use on Windows", ErrNone)
	}
	places := usualPlaces[:]
	if chosen == Install {
		return "", ErrNone
	} else if chosen != "" {
		places = []string{chosen}
	}
	for _, place := range places {
		if info, err := os.Stat(place); err == nil && info.Mode().IsRegular() {
			if place, err = filepath.Abs(place); err != nil {
				return "", err
			}
			return filepath.EvalSymlinks(place)
		}
	}
	if chosen != "" {
		return "", fmt.Errorf("%w at the path given to --chromium", ErrNone)
	}
	return "", ErrNone
}

// command starts the browser with its DevTools pipe on standard input and output. Our sandbox takes the place of its own.
// Its proxy does not exist, so that its own services reach nothing; the context of a visit uses none.
// TMPDIR is relative, since a socket goes there whose path must be short.
const command = `profile="$TMPDIR/browser-$$" && cd "$TMPDIR" && export TMPDIR=. && exec "$BROWSER" \
	--headless --no-sandbox --no-zygote --remote-debugging-pipe --no-startup-window --user-data-dir="$profile" \
	--host-resolver-rules="MAP $SITE_HOST $SITE_ADDRESS, MAP proxy.invalid ~NOTFOUND" --proxy-server=proxy.invalid:1 \
	--ignore-certificate-errors-spki-list="$SITE_KEY" --disable-gpu --in-process-gpu --enable-unsafe-swiftshader --disable-dev-shm-usage \
	--no-first-run --no-default-browser-check --disable-background-networking --disable-component-update --disable-sync \
	--disable-extensions --disable-component-extensions-with-background-pages --disable-default-apps --disable-breakpad \
	--password-store=basic --use-mock-keychain --mute-audio --hide-scrollbars --disable-site-isolation-trials \
	--disable-features=Translate,OptimizationHints,MediaRouter,HttpsUpgrades,BackForwardCache,PaintHolding,SpareRendererForSitePerProcess,WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,WebUIReloadButton \
	--enable-features=NetworkServiceInProcess2 3<&0 4>&1 1>&2 </dev/null`

// lastWords keeps the end of what the browser printed. It is read once the browser has ended.
type lastWords struct{ text string }

func (w *lastWords) Write(p []byte) (int, error) {
	w.text += string(p)
	w.text = w.text[max(0, len(w.text)-1000):]
	return len(p), nil
}

func (w *lastWords) String() string { return strings.TrimSpace(w.text) }
