package dockerfile_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/ghosty/ghosty/internal/platform/features/builds/dockerfile"
	"github.com/ghosty/ghosty/internal/platform/infra/images"
	"github.com/ghosty/ghosty/internal/platform/infra/runner"
	"github.com/ghosty/ghosty/internal/platform/infra/runner/process"
	"github.com/ghosty/ghosty/internal/platform/infra/runner/runnertest"
	"github.com/ghosty/ghosty/internal/platform/release"
)

// built is a Dockerfile that needs neither an image nor a RUN, which e2e/images covers.
type built struct {
	release.Release
	// tree lists each file as PATH=CONTENT, and each link as PATH>TARGET.
	tree, warnings string
}

const key = "sk-5f0c2a9e"

func build(t *testing.T, text string, files map[string]string) (built, error) {
	t.Helper()
	r, err := process.New(runnertest.Dir(t))
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	runnertest.WriteLayer(t, r, "app", "files", files)
	runnertest.WriteLayer(t, r, "app", "dockerfile", map[string]string{"Dockerfile": text})
	source, _ := r.OpenLayers(t.Context(), "app", "files", "dockerfile")
	b := &dockerfile.Build{
		App: "app", ID: "1", Runner: r, Source: source, File: "Dockerfile", Args: map[string]string{"GIVEN": "given", "TOKEN": "secret", "KEY": key, "VITE_KEY": "for-browsers"},
		Secrets: map[string]string{"TOKEN": "secret", "KEY": key, "VITE_KEY": "for-browsers"},
		Pull: func(_ context.Context, name string) (image images.Image, _ error) {
			image.Config.OnBuild = map[string][]string{"with-arg": {"ARG TOKEN GIVEN", "COPY a.txt /base-$TOKEN-$GIVEN"}, "with-mount": {"RUN --mount=type=secret,id=token true"}}[name]
			image.Config.StopSignal = map[string]string{"apache": "SIGWINCH"}[name]
			return image, nil
		},
		Client: http.DefaultClient, Guard: (&images.Puller{CheckDisk: func() error { return errors.New("the disk is full") }}).Guard, Announce: func(string, bool) {},
	}
	stage, err := b.Run(t.Context())
	if err != nil {
		return built{}, err
	}
	result := built{tree: list(t, r, stage.Layers)}
	result.Release, err = b.Release(t.Context(), stage, nil)
	result.warnings = fmt.Sprint(b.Warnings)
	return result, err
}

func list(t *testing.T, r runner.Runner, layers []string) string {
	files, _ := r.OpenLayers(t.Context(), "app", layers...)
	var listed []string
	fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if target, err := fs.ReadLink(files, name); err == nil {
			listed = append(listed, name+">"+target)
		} else if content, err := fs.ReadFile(files, name); err == nil {
			listed = append(listed, name+"="+string(content))
		}
		return err
	})
	return strings.Join(listed, " ")
}

func TestCopyAndAddPutFilesWhereDockerDoes(t *testing.T) {
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipped)
	archive.WriteHeader(&tar.Header{Name: "./in/side", Mode: 0o644, Size: 1})
	io.WriteString(archive, "t")
	archive.Close()
	zipped.Close()
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, ".tgz") {
			w.Write(packed.Bytes())
		} else {
			io.WriteString(w, "w")
		}
	}))
	defer web.Close()

	files := map[string]string{
		"a.txt": "a", "b.txt": "b", "dir/c": "c", "dir/sub/d": "d", "links/bin": "-> /usr/bin", "current": "-> dir/sub", "pages/[id].js": "p",
		"docs/keep.md": "k", "docs/drop.md": "x", ".dockerignore": "\ufeffdocs\r\n!docs/keep.md\r\n", "pack.tgz": packed.String(),
	}
	for instructions, want := range map[string]string{
		"COPY a.txt /new": "new=a",
		"WORKDIR /w\nWORKDIR x\nCOPY *.txt none* ./":       "w/x/a.txt=a w/x/b.txt=b",
		"COPY dir /d\nCOPY a.txt /d":                       "d/a.txt=a d/c=c d/sub/d=d",
		"COPY ../../a.txt current /o/":                     "o/a.txt=a o/d=d",
		"COPY links /\nCOPY a.txt /bin/":                   "bin>/usr/bin usr/bin/a.txt=a",
		"COPY docs /":                                      "keep.md=k",
		"COPY --exclude=sub dir /":                         "c=c",
		"COPY --parents dir/./sub/d a.txt /p/":             "p/a.txt=a p/sub/d=d",
		"ARG GIVEN=x OTHER=y\nCOPY a.txt /$GIVEN/${OTHER}": "given/y=a",
		"ARG V=1.2.3\nCOPY a.txt /${V//./-}":               "1-2-3=a",
		"COPY dir /d\nFROM scratch\nCOPY --from=0 /d/s* /": "d=d",
		"ADD pack.tgz a.txt pages/*.js /o/":                "o/[id].js=p o/a.txt=a o/in/side=t",
		"ADD " + web.URL + "/file?x=1 /o/":                 "o/file=w",
		"ADD --unpack=true " + web.URL + "/pack.tgz /o":    "o/in/side=t",
		fmt.Sprintf("ADD --checksum=sha256:%x %s /f", sha256.Sum256([]byte("w")), web.URL): "f=w",
	} {
		if got, err := build(t, "FROM scratch\n"+instructions, files); err != nil || got.tree != want {
			t.Errorf("%q made %q, %v; want %q", instructions, got.tree, err, want)
		}
	}
	for instructions, want := range map[string]string{
		fmt.Sprintf("ADD --checksum=sha256:%064d %s /f", 0, web.URL): "What was downloaded has the checksum",
		"ADD git@example.com:a/b.git /b":                             "line 2: Ghosty does not support ADD from a git repository",
		"COPY a.txt /f\nCOPY dir /f/":                                `line 3: "/f" is a file`,
		"COPY --from=b /x /\nFROM scratch AS b\nCOPY --from=0 /x /":  "each need the other",
	} {
		if _, err := build(t, "FROM scratch\n"+instructions, files); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %s", instructions, err, want)
		}
	}
}

func TestOnlyTheAppsOwnLinesGetItsSecrets(t *testing.T) {
	files := map[string]string{"a.txt": "a"}
	got, err := build(t, "FROM with-arg AS own\nONBUILD ARG TOKEN\nONBUILD COPY a.txt /own-$TOKEN\nFROM own", files)
	if err != nil || got.tree != "base--given=a own-secret=a" || !strings.Contains(got.warnings, `asks for the secret "TOKEN"`) {
		t.Errorf("it made %q and warns %s, %v", got.tree, got.warnings, err)
	}
	if _, err := build(t, "FROM with-mount", files); err == nil || !strings.Contains(err.Error(), "only the app's own lines") {
		t.Errorf("the base's secret mount gave %v", err)
	}
}

func TestAStepCannotFillTheDiskOrTheServersMemoryOrCoverProc(t *testing.T) {
	doubled := func(times int) string { return "ENV A=xx\n" + strings.Repeat("ENV A=$A$A\n", times) }
	for instruction, want := range map[string]string{
		"COPY large /": "the disk is full",
		"RUN --mount=type=cache,target=/proc true": "a mount in /proc",
		doubled(25):                      "MiB of text",
		doubled(12) + "ENV B=${A//x/$A}": "MiB of text",
	} {
		if _, err := build(t, "FROM scratch\n"+instruction, map[string]string{"large": strings.Repeat("x", 5<<20)}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %s", instruction, err, want)
		}
	}
}

func TestAnImageSaysHowItRuns(t *testing.T) {
	files := map[string]string{"code": "x"}
	for text, want := range map[string][]string{
		"# check=skip=all\nCMD [\"a\"]":                   {"a"},
		"CMD [\"a\"]\nENTRYPOINT [\"e\"]":                 {"e", "a"},
		"CMD [\"a\"]\nFROM base\nENTRYPOINT [\"e\"]":      {"e"},
		"SHELL [\"bash\", \"-c\"]\nFROM base\nCMD a $NOT": {"bash", "-c", "a $NOT"},
	} {
		if got, err := build(t, "FROM scratch AS base\n"+text, files); err != nil || !slices.Equal(got.Container().Args, want) {
			t.Errorf("%q runs as %+v, %v", text, got.Container(), err)
		}
	}

	got, err := build(t, "FROM scratch\nENV P=3000\nEXPOSE 22 443 53/udp $P 9229\nWORKDIR /app\nCOPY code .\nVOLUME /app /tmp /data /data/inner", files)
	if err != nil {
		t.Fatal(err)
	}
	if want := []release.Kept{{Path: ".volumes/data", Folder: true}}; !slices.Equal(got.Persist, want) || !strings.Contains(got.warnings, `VOLUME "/app" is not kept`) {
		t.Errorf("it keeps %v, and warns %s", got.Persist, got.warnings)
	}
	if !slices.Contains(got.Env, "PORT=3000") || got.Container().UID == 0 {
		t.Errorf("it runs as %d with %q", got.Container().UID, got.Env)
	}
}

func TestASecretThatAnARGTookStaysOutOfTheImage(t *testing.T) {
	files := map[string]string{"a.txt": "a", "large": strings.Repeat("x", 256<<10+4) + key}
	for text, want := range map[string]string{
		"ARG KEY\nCOPY <<END /etc/settings\nkey=$KEY\nEND": `line 3: This would leave the secret KEY in the image, in "/etc/settings"`,
		"ARG KEY\nCOPY large /":                            `in "/large"`,
		"ARG KEY\nCOPY a.txt /$KEY\nFROM base":             "line 3: This would leave the secret KEY in the image, in a file's name",
		"ARG KEY\nVOLUME /$KEY":                            "in a WORKDIR or a VOLUME",
		"ARG KEY\nCOPY <<END /made\n$KEY\nEND\nFROM scratch\nCOPY --from=base /made /carried": `line 7: This would leave the secret KEY in the image, in "/carried"`,
	} {
		if _, err := build(t, "FROM scratch AS base\n"+text, files); !strings.Contains(fmt.Sprint(err), want) || strings.Contains(fmt.Sprint(err), key) {
			t.Errorf("%q gave %v, want %s", text, err, want)
		}
	}
	got, err := build(t, "FROM scratch AS tools\nARG KEY\nCOPY <<END /npmrc\n$KEY\nEND\nCOPY a.txt /\nFROM scratch\nARG KEY TOKEN VITE_KEY\n"+
		"ENV URL=https://$KEY@example.com SHORT=$TOKEN\nHEALTHCHECK CMD curl localhost/up?$URL$KEY\nCOPY --from=tools a.txt /$VITE_KEY", files)
	stored := fmt.Sprintf("%v %+v %s", got.Env, got.Container(), got.warnings)
	if err != nil || got.tree != "for-browsers=a" || strings.Contains(stored, key) || strings.Contains(stored, "SHORT=") {
		t.Errorf("it made %q with %s, %v", got.tree, stored, err)
	}
}

func TestHealthcheckAndStopsignalAreHonoured(t *testing.T) {
	const warned = "warned"
	for text, want := range map[string]string{
		"EXPOSE 3000\nHEALTHCHECK --interval=5s CMD curl -f http://localhost:3000/health || exit 1": "/health",
		`HEALTHCHECK CMD ["wget", "-qO-", "127.0.0.1:8000/api/up?full=1"]`:                          "/api/up?full=1",
		"ENV AT=/ready\nHEALTHCHECK CMD curl -f \"http://localhost:${PORT:-80}$AT\"\nFROM base":     "/ready",
		`HEALTHCHECK CMD node -e "fetch('http://localhost:' + process.env.PORT + '/up')"`:           warned,
		`HEALTHCHECK CMD node -e "fetch('http://[::1]:3000/up').then(r => process.exit(+!r.ok))"`:   "/up",
		"HEALTHCHECK CMD curl -f http://localhost/":                                                 "",
		"HEALTHCHECK CMD curl -f http://localhost/up\nFROM base\nHEALTHCHECK NONE":                  "",
		"HEALTHCHECK CMD pg_isready\nFROM scratch":                                                  "",
		"HEALTHCHECK CMD pg_isready -h localhost":                                                   warned,
		"EXPOSE 8080\nHEALTHCHECK CMD curl -f http://localhost:8081/actuator/health":                warned,
		"HEALTHCHECK CMD curl -f http://localhost.example.com/up https://localhost/up":              warned,
	} {
		got, err := build(t, "FROM scratch AS base\n"+text, nil)
		if err != nil {
			t.Fatal(err)
		}
		path := got.Container().HealthCheck
		if strings.Contains(got.warnings, "HEALTHCHECK") {
			path += warned
		}
		if path != want {
			t.Errorf("%q gave %q, want %q", text, path, want)
		}
	}

	for text, want := range map[string][2]int{
		"FROM scratch\nSTOPSIGNAL SIGQUIT": {3, 3}, "FROM scratch\nENV S=int\nSTOPSIGNAL $S": {2, 2}, "FROM scratch\nSTOPSIGNAL 10": {10, 10}, "FROM apache": {28, 0},
	} {
		got, err := build(t, text+"\nCMD [\"serve\"]", nil)
		if err != nil {
			t.Fatal(err)
		}
		got.Web = "serve"
		if signals := [2]int{got.Spec("app", "serve").Container().StopSignal, got.Spec("app", "work").Container().StopSignal}; signals != want {
			t.Errorf("%q stops its command and a worker with %v, want %v", text, signals, want)
		}
	}
	if _, err := build(t, "FROM scratch\nSTOPSIGNAL SIGNONE", nil); !strings.Contains(fmt.Sprint(err), `line 2: Ghosty does not support the STOPSIGNAL "SIGNONE"`) {
		t.Errorf("an unknown signal gave %v", err)
	}
}
