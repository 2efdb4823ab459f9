package runnertest

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/ghosty/ghosty/internal/platform/infra/runner"
)

const listFiles = `find . ! -type d | LC_ALL=C sort`

func layerCases() map[string]func(*suite) {
	return map[string]func(*suite){
		"a stack reads the same outside and inside": func(s *suite) {
			s.layer("base", map[string]string{
				"edited": "old", "gone": "x", "kept/a": "a", "kept/gone": "x", "emptied/old": "x", "was-file": "x", "was-folder/old": "x",
			})
			s.layer("edit", map[string]string{
				"edited": "new", "gone": Deleted, "kept/gone": Deleted, "kept/b": "b", "link": "-> kept/a",
				"emptied": Deleted, "emptied/new": "n", "was-file/new": "n", "was-folder": "f", "was-folder/old": Deleted,
			})
			s.holds(s.r.OpenLayers(s.Context(), owner, "base", "edit"))(map[string]string{
				"edited": "new", "kept/a": "a", "kept/b": "b", "link": "-> kept/a", "emptied/new": "n", "was-file/new": "n", "was-folder": "f",
			})
			s.prints(runner.Spec{Code: []string{"base", "edit"}, Command: listFiles + "; cat edited link"},
				lines("./edited", "./emptied/new", "./kept/a", "./kept/b", "./link", "./was-file/new", "./was-folder")+"newa")

			files, err := s.r.OpenLayers(s.Context(), owner, "base", "edit")
			s.must(err)
			defer files.Close()
			s.must(fstest.TestFS(files, "edited", "kept/a", "emptied/new"))
		},

		"a tall stack works, with a layer repeated": func(s *suite) {
			var stack []string
			for i := range 150 {
				stack = append(stack, fmt.Sprintf("%s-%d", strings.Repeat("long", 15), i))
				s.layer(stack[i], map[string]string{"top": fmt.Sprint(i)})
			}
			s.prints(runner.Spec{Code: append(stack, stack[7]), Command: "cat top"}, "7")
		},

		"links resolve inside the stack and never out of it": func(s *suite) {
			s.layer("base", map[string]string{"lib/file": "inside"})
			s.layer("links", map[string]string{
				"folder": "-> lib", "deep/up": "-> ../folder/file", "absolute": "-> " + runner.CodeFolder + "/lib/file",
				"host": "-> /etc/passwd", "host-folder": "-> /etc", "climb": "-> ../base/lib/file", "loop": "-> loop",
			})
			files, err := s.r.OpenLayers(s.Context(), owner, "base", "links")
			s.must(err)
			defer files.Close()
			for _, name := range []string{"folder/file", "deep/up", "absolute"} {
				if content, err := fs.ReadFile(files, name); string(content) != "inside" {
					s.Errorf("%s reads %q, %v", name, content, err)
				}
			}
			for _, name := range []string{"host", "host-folder/passwd", "climb", "loop", "../base/lib/file", "lib/file/x"} {
				if content, err := fs.ReadFile(files, name); err == nil {
					s.Errorf("%s reads %q", name, content)
				}
			}
		},

		"a bad entry leaves no layer": func(s *suite) {
			for _, files := range []map[string]string{
				{"../out": "x"},
				{"/out": "x"},
				{"a/../../out": "x"},
				{".": "x"},
				{"../out": Deleted},
				{"link": "-> " + s.dir, "link/out": "x"},
			} {
				if s.r.WriteLayer(s.Context(), owner, "bad", Entries(files)) == nil {
					s.Errorf("%q was accepted", files)
				}
			}
			if s.r.WriteLayer(s.Context(), owner, "../bad", Entries(nil)) == nil || s.r.RemoveOwner(s.Context(), "..") == nil {
				s.Error("a name that climbs was accepted")
			}
			if layers, err := s.r.ListLayers(s.Context(), owner); len(layers) > 0 || err != nil {
				s.Errorf("layers %q, %v", layers, err)
			}
		},

		"a layer never changes, and can be removed": func(s *suite) {
			s.layer("one", map[string]string{"file": "first"})
			s.layer("one", map[string]string{"file": "second"})
			s.run(runner.Spec{Code: []string{"one"}, Command: "chmod u+w . file; echo third > file"})
			s.run(runner.Spec{Code: []string{"one"}, Capture: "one", Command: "echo fourth > file"})
			s.holds(s.r.OpenLayers(s.Context(), owner, "one"))(map[string]string{"file": "first"})

			s.must(s.r.RemoveLayer(s.Context(), owner, "one"))
			s.must(s.r.RemoveLayer(s.Context(), owner, "one"))
			if _, err := s.r.OpenLayers(s.Context(), owner, "one"); !errors.Is(err, fs.ErrNotExist) {
				s.Errorf("opening a removed layer: %v", err)
			}
			if _, err := s.r.Start(s.Context(), runner.Spec{Owner: owner, Code: []string{"one"}, Command: "true"}); !errors.Is(err, fs.ErrNotExist) {
				s.Errorf("starting on a removed layer: %v", err)
			}
		},

		"only synced layers survive a restart": func(s *suite) {
			large := map[string]string{}
			for i := range 100 {
				large[fmt.Sprint("file", i)] = "x"
			}
			s.layer("large", large)
			for _, name := range []string{"small", "unsynced", "remade"} {
				s.layer(name, map[string]string{"file": name})
			}
			s.must(s.r.SyncLayers(s.Context(), owner, "small", "remade"))
			s.must(s.r.SyncLayers(s.Context(), owner, "small", "large"))
			s.must(s.r.RemoveLayer(s.Context(), owner, "remade"))
			s.layer("remade", nil)
			s.restart()
			if layers, err := s.r.ListLayers(s.Context(), owner); !slices.Equal(layers, []string{"large", "small"}) {
				s.Errorf("layers %q, %v", layers, err)
			}
			s.prints(runner.Spec{Code: []string{"large", "small"}, Command: "cat file"}, "small")
		},

		"a build's changes become a layer": func(s *suite) {
			s.layer("source", map[string]string{"same": "s", "edited": "old", "gone": "x", "dist/stale": "x", "build": "#!/bin/sh\nprintf new > edited"})
			s.prints(runner.Spec{
				Code: []string{"source"}, Capture: "built", Volumes: []runner.Volume{{Name: "cache", At: "tool/cache"}},
				Command: `./build && rm -r gone dist build && mkdir dist empty && printf fresh > dist/page && ln -s dist/page link &&
					mkfifo pipe && printf cached > tool/cache/entry && chmod a-w dist`,
			}, "")
			s.holds(s.r.OpenLayers(s.Context(), owner, "source", "built"))(map[string]string{
				"same": "s", "edited": "new", "dist/page": "fresh", "link": "-> dist/page",
			})
			s.holds(s.r.OpenVolume(s.Context(), owner, "cache"))(map[string]string{"entry": "cached"})
			s.prints(runner.Spec{Code: []string{"source", "built"}, Command: "ls dist; ls empty; test ! -e gone"}, "page\n")

			files, err := s.r.OpenLayers(s.Context(), owner, "built")
			s.must(err)
			defer files.Close()
			for _, name := range []string{"same", "pipe"} {
				if _, err := files.Open(name); !errors.Is(err, fs.ErrNotExist) {
					s.Errorf("opening %s in the captured layer: %v", name, err)
				}
			}
			s.must(s.r.SyncLayers(s.Context(), owner, "built"))
			s.must(s.r.RemoveLayer(s.Context(), owner, "built"))
		},

		"a failed build leaves no layer": func(s *suite) {
			_, exit := s.run(runner.Spec{Capture: "built", Command: "touch half; exit 3"})
			if exists, err := s.r.HasLayer(s.Context(), owner, "built"); exists || err != nil || exit.Code != 3 {
				s.Errorf("layer exists: %v, %v; exit %+v", exists, err, exit)
			}
		},

		"scratch folders start with the layers' files and keep nothing": func(s *suite) {
			s.layer("source", map[string]string{"out/cache/seed": "seed\n", "linked": "-> /etc"})
			spec := runner.Spec{
				Code: []string{"source"}, Scratch: []string{"out/cache", "out/cache/deeper", "new/cache", "linked"},
				Command: "echo more >> out/cache/seed && touch new/cache/a linked/b && cat out/cache/seed && ls linked",
			}
			s.prints(spec, lines("seed", "more", "b"))
			s.prints(spec, lines("seed", "more", "b"))
		},
	}
}

func volumeCases() map[string]func(*suite) {
	data := []runner.Volume{{Name: "data", Env: variable("DATA")}}
	return map[string]func(*suite){
		"a volume outlives processes and restarts": func(s *suite) {
			if _, err := s.r.OpenVolume(s.Context(), owner, "data"); !errors.Is(err, fs.ErrNotExist) {
				s.Errorf("opening an unused volume: %v", err)
			}
			s.must(s.r.WriteVolume(s.Context(), owner, "data", Entries(map[string]string{"deep/rows": "1", "old/a": "x", "swap": "x"})))
			s.prints(runner.Spec{Volumes: data, Command: `cd "$DATA" && printf 2 >> deep/rows && printf n > deep/new`}, "")
			s.restart()
			s.prints(runner.Spec{Volumes: data, Command: `printf 3 >> "$DATA/deep/rows"`}, "")
			s.must(s.r.WriteVolume(s.Context(), owner, "data", Entries(map[string]string{"old": Deleted, "swap": "y"})))
			s.holds(s.r.OpenVolume(s.Context(), owner, "data"))(map[string]string{"deep/rows": "123", "deep/new": "n", "swap": "y"})

			s.must(s.r.RemoveVolume(s.Context(), owner, "data"))
			if volumes, err := s.r.ListVolumes(s.Context(), owner); len(volumes) > 0 || err != nil {
				s.Errorf("volumes %q, %v", volumes, err)
			}
		},

		"a volume's links and pipes trap no reader or writer": func(s *suite) {
			outside := s.TempDir()
			s.prints(runner.Spec{Volumes: data, Command: `cd "$DATA" && ln -s /etc/passwd file && mkfifo pipe && ln -s '` + outside + `' folder`}, "")
			files, err := s.r.OpenVolume(s.Context(), owner, "data")
			s.must(err)
			defer files.Close()
			for _, name := range []string{"file", "pipe", "folder"} {
				_, readErr := fs.ReadFile(files, name)
				if _, listErr := fs.ReadDir(files, name); readErr == nil || listErr == nil {
					s.Errorf("%s could be read: %v, %v", name, readErr, listErr)
				}
			}
			if s.r.WriteVolume(s.Context(), owner, "data", Entries(map[string]string{"folder/out": "x"})) == nil {
				s.Error("wrote through a link")
			}
		},

		"owners share no names, and one can be removed": func(s *suite) {
			for _, each := range []string{owner, "second-app"} {
				WriteLayer(s, s.r, each, "code", map[string]string{"name": each})
				s.prints(runner.Spec{
					Owner: each, Code: []string{"code"}, Volumes: data,
					Command: `ls "$DATA" && mkdir "$DATA/locked" && cp name "$DATA/locked" && chmod a-w "$DATA/locked" && cat name`,
				}, each)
			}
			s.must(s.r.RemoveOwner(s.Context(), owner))
			s.holds(s.r.OpenVolume(s.Context(), "second-app", "data"))(map[string]string{"locked/name": "second-app"})
			if exists, err := s.r.HasLayer(s.Context(), owner, "code"); exists || err != nil {
				s.Errorf("a removed owner has its layer: %v, %v", exists, err)
			}
			s.prints(runner.Spec{Volumes: data, Command: `ls "$DATA"`}, "")
		},
	}
}
