package logs

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ghosty/ghosty/api"
)

var build, live = Deploy("app", "d1"), Output("app", "")

func open(t testing.TB) *Store {
	s, err := Open(t.TempDir(), false, nil)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func write(s *Store, stream Stream, parts ...string) {
	w := s.Writer(stream)
	defer w.Close()
	for _, part := range parts {
		io.WriteString(w, part)
	}
}

func read(t testing.TB, s *Store, stream Stream, query Query) api.LogPage {
	t.Helper()
	page, err := s.Read(t.Context(), stream, query)
	if err != nil {
		t.Fatal(err)
	}
	return page
}

func from(cursor string, maxBytes int) Query {
	return Query{Paging: api.Paging{Cursor: cursor, MaxBytes: maxBytes}}
}

func expect(t *testing.T, page api.LogPage, want ...string) {
	t.Helper()
	if !slices.Equal(page.Lines, want) {
		t.Errorf("got %q, want %q", page.Lines, want)
	}
}

func numbered(count int) (lines []string) {
	for i := range count {
		lines = append(lines, fmt.Sprintf("line %d %s.", i, strings.Repeat("x", i%90)))
	}
	return lines
}

func TestOutputBecomesPlainLines(t *testing.T) {
	s := open(t)
	write(s, build, "\x1b[31mre", "d\x1b", "[0m\r", "\n\n10%\r50%\r\x1b]0;title\x07a\xff\x00\u009b\u202e\tb\n", strings.Repeat("é", maxLine), "\nlast")
	expect(t, read(t, s, build, Query{}), "red", "", "10%", "50%", "a\tb", strings.Repeat("é", maxLine/2)+cutMark, "last")
}

func TestAppLinesStartWithTheirTime(t *testing.T) {
	s := open(t)
	write(s, live, "hello\n")
	stamp, text, _ := strings.Cut(read(t, s, live, Query{}).Lines[0], " ")
	if at, err := time.Parse(time.RFC3339, stamp); err != nil || text != "hello" || time.Since(at).Abs() > time.Hour {
		t.Errorf("got %q %q", stamp, text)
	}
}

func TestPagesCoverEveryLineOnceInBothDirections(t *testing.T) {
	s := open(t)
	s.limits = limits{segmentSize: 200 << 10, segments: 10}
	want := numbered(8000)
	write(s, build, strings.Join(want, "\n"))

	var forward []string
	for page := (api.LogPage{NextCursor: Start, More: true}); page.More; {
		page = read(t, s, build, from(page.NextCursor, 9000))
		if encoded, _ := json.Marshal(page.Lines); len(encoded) > 9000 {
			t.Fatalf("a page takes %d bytes", len(encoded))
		}
		forward = append(forward, page.Lines...)
	}
	page := read(t, s, build, from("", 9000))
	backward := page.Lines
	for page.OlderCursor != "" {
		page = read(t, s, build, from(page.OlderCursor, 150_000))
		backward = append(page.Lines, backward...)
	}
	if !slices.Equal(forward, want) || !slices.Equal(backward, want) {
		t.Errorf("of %d lines, forward gave %d and backward %d", len(want), len(forward), len(backward))
	}
}

func TestALineLongerThanThePageIsCutToFit(t *testing.T) {
	s := open(t)
	write(s, build, strings.Repeat("<", 5000)+"\nnext\n")
	page := read(t, s, build, from(Start, 1000))
	if encoded, _ := json.Marshal(page.Lines); len(encoded) > 1000 || !strings.HasSuffix(page.Lines[0], cutMark) {
		t.Errorf("got %s", encoded)
	}
}

func TestSearchIgnoresTimesAndByDefaultCase(t *testing.T) {
	s := open(t)
	write(s, build, "Time-OUT\nfine\nÉCHEC Ошибка\néchec другое\n{a}\n")
	for grep, want := range map[string][]string{
		"time-out": {"Time-OUT"}, "échec": {"ÉCHEC Ошибка", "échec другое"}, "ОШИБКА": {"ÉCHEC Ошибка"}, "[a]": nil, "20": nil, "fine\n": nil,
	} {
		expect(t, read(t, s, build, Query{Grep: grep}), want...)
	}
	for grep, want := range map[string][]string{"time-out": nil, "ÉCHEC": {"ÉCHEC Ошибка"}, "20": nil} {
		expect(t, read(t, s, build, Query{Grep: grep, MatchCase: true}), want...)
	}
}

func TestSinceFindsTheFirstLineOfATime(t *testing.T) {
	s := open(t)
	s.limits.segmentSize = 100
	w := s.Writer(build).(*writer)
	defer w.Close()
	start, lines := time.Now().Add(time.Hour).Truncate(time.Second), numbered(20)
	for i, line := range lines {
		w.journal.latest = start.Add(time.Duration(i) * time.Second).UTC().Format(timeLayout)
		fmt.Fprintln(w, line)
	}
	for i := range len(lines) + 1 {
		for _, query := range []Query{{}, from(Start, 0)} {
			query.Since = start.Add(time.Duration(i) * time.Second)
			expect(t, read(t, s, build, query), lines[i:]...)
		}
	}
}

func TestTheOldestLinesMakeWay(t *testing.T) {
	s := open(t)
	s.limits = limits{segmentSize: 1000, segments: 3}
	lines := numbered(200)
	for _, line := range lines {
		write(s, build, line)
	}
	page := read(t, s, build, from(Start, 0))
	expect(t, page, lines[len(lines)-len(page.Lines):]...)
	if files, _ := os.ReadDir(s.path(build)); len(files) != 3 || len(page.Lines) < 20 || len(s.open) != 0 {
		t.Errorf("%d files hold %d lines, with %d streams open", len(files), len(page.Lines), len(s.open))
	}
}

func TestAFollowerSeesEachWritersLinesWhole(t *testing.T) {
	s := open(t)
	var writers sync.WaitGroup
	defer writers.Wait()
	for range 4 {
		writers.Go(func() { write(s, build, slices.Repeat([]string{"one ", "line\n"}, 50)...) })
	}
	page := api.LogPage{NextCursor: Start}
	for seen := 0; ; {
		changed := s.Changed(build)
		page = read(t, s, build, from(page.NextCursor, 0))
		expect(t, page, slices.Repeat([]string{"one line"}, len(page.Lines))...)
		if seen += len(page.Lines); seen == 200 {
			return
		}
		select {
		case <-changed:
		case <-time.After(time.Minute):
			t.Fatalf("saw only %d lines", seen)
		}
	}
}

func TestALineCutByACrashIsReplaced(t *testing.T) {
	s := open(t)
	write(s, build, "whole\na line that the crash cut short\n")
	files, _ := filepath.Glob(filepath.Join(s.path(build), "*"))
	os.Truncate(files[0], int64(2*textStart+25))
	write(s, build, "next\n")
	expect(t, read(t, s, build, Query{}), "whole", "next")
}

func TestADiskThatRefusesNeverFailsTheWriter(t *testing.T) {
	s := open(t)
	os.WriteFile(s.appPath("app"), nil, 0o600)
	w := s.Writer(build)
	defer w.Close()
	if n, err := io.WriteString(w, "lost\n"); n != 5 || err != nil {
		t.Fatal(n, err)
	}
	os.Remove(s.appPath("app"))
	io.WriteString(w, "kept\n")
	expect(t, read(t, s, build, Query{}), "kept")
}

func TestARemovedAppLeavesNothingEvenIfItStillWrites(t *testing.T) {
	s := open(t)
	w := s.Writer(live)
	io.WriteString(w, "before\n")
	write(s, Output("app", "../../escape"), "x\n")
	if err := s.RemoveApp("app"); err != nil {
		t.Fatal(err)
	}
	io.WriteString(w, "after\n")
	w.Close()
	if left, _ := os.ReadDir(s.dir); len(left) != 0 {
		t.Errorf("left %v", left)
	}
}

func TestAMadeUpCursorIsRefusedOrHarmless(t *testing.T) {
	s := open(t)
	write(s, build, "one\ntwo\n")
	for _, cursor := range []string{"x", "a", "a-1", "c5", "12"} {
		if _, err := s.Read(t.Context(), build, from(cursor, 0)); api.CodeOf(err) != api.CodeInvalidInput {
			t.Errorf("%q gave %v", cursor, err)
		}
	}
	for offset := range int64(70) {
		read(t, s, build, from(cursor(after, offset), 0))
		read(t, s, build, from(cursor(before, offset), 0))
	}
}

func BenchmarkMillionLines(b *testing.B) {
	s := open(b)
	var batch strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&batch, "level=info msg=\"request served\" method=GET path=/api/items/%d status=200 duration=%dms user=member\n", i*7919, i%90)
	}
	b.Run("write", func(b *testing.B) {
		for b.Loop() {
			s.Remove(live)
			write(s, live, slices.Repeat([]string{batch.String()}, 1000)...)
		}
	})
	for name, query := range map[string]Query{
		"tail": {}, "since": {Paging: api.Paging{Cursor: Start}, Since: time.Now().Add(-time.Hour)},
		"search": {Grep: "Timeout"}, "search near misses": {Grep: "status=500"},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				read(b, s, live, query)
			}
		})
	}
}

func TestSinceIsAnAgeOrATime(t *testing.T) {
	noon := time.Date(2026, 1, 31, 12, 0, 0, 0, time.UTC)
	for text, want := range map[string]time.Time{
		"": {}, "10m": noon.Add(-10 * time.Minute), " 2H ": noon.Add(-2 * time.Hour), "3d": noon.AddDate(0, 0, -3),
		"2026-01-31T13:00:00+01:00": noon, "2026-01-31T12:00:00.000Z": noon, "2026-01-31": noon.Add(-12 * time.Hour),
	} {
		if got, err := ParseSince(text, noon); err != nil || !got.Equal(want) {
			t.Errorf("%q gave %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"yesterday", "10", "d"} {
		if _, err := ParseSince(text, noon); api.CodeOf(err) != api.CodeInvalidInput {
			t.Errorf("%q gave %v", text, err)
		}
	}
}
