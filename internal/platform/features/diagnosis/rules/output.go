package rules

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/ghosty/ghosty/internal/clip"
	"github.com/ghosty/ghosty/internal/platform/infra/logs"
)

// FailedStep returns what the last step of a failed deploy printed, from the deploy's log.
func FailedStep(log []string) []string {
	if end := lastWithPrefix(log, logs.StepMark+logs.FailedLabel); end >= 0 {
		log = log[:end]
	}
	return log[lastWithPrefix(log, logs.StepMark)+1:]
}

// LastRun returns the end of an app's log, from after the crash before.
func LastRun(log []string) []string {
	const crashNote = logs.NoteMark + logs.FailedLabel
	if len(log) > 0 && strings.HasPrefix(log[len(log)-1], crashNote) {
		log = log[:len(log)-1]
	}
	return log[lastWithPrefix(log, crashNote)+1:]
}

// OwnLines keeps what the process that failed printed, from a log that it shares with the app's others.
func (f *Facts) OwnLines(log []string) (own []string) {
	release := f.Deploy.Build.V.Release
	for _, line := range log {
		name, text, _ := strings.Cut(strings.TrimPrefix(line, "["), "] ")
		if release.Workers[name]+release.Routines[name] == "" || !strings.HasPrefix(line, logs.Label(name)) {
			name, text = "", line
		}
		if f.Failure == nil && name == "" || f.Failure != nil && name == f.Failure.Worker {
			own = append(own, text)
		}
	}
	return own
}

// lastWithPrefix returns a line's index, or -1.
func lastWithPrefix(lines []string, prefix string) int {
	for i, line := range slices.Backward(lines) {
		if strings.HasPrefix(line, prefix) {
			return i
		}
	}
	return -1
}

// entry is one thing that a program said: a line, with the stack trace or the details that follow it.
type entry []string

const (
	// longestLine is as much of a line as rules match: the rest is minified code or data.
	longestLine = 1000

	continuation pattern = `^(\s|$|[}\])]|- |Require stack:|Emitted 'error' event|Imported by|Caused by|goroutine \d|created by |\[signal |[\w./*()\[\]{}-]+\(.*\)$|Node\.js v\d|During handling of|The above exception|Import trace|Did you mean|\(Background on)`
	pythonTrace  pattern = `Traceback \(most recent call last\):$`
	// nodeSource opens Node's report of an uncaught error, which shows the code before the message.
	nodeSource pattern = `^(file://|node:|/|[A-Z]:\\)\S*:\d+$`
	// fieldComplaint follows the name of a field, which pydantic puts on a line of its own after its error.
	fieldComplaint pattern = `^  \S.* \[type=\w+`
	stackFrame     pattern = `^\s+at \S|^\s+File "|^\t.*\.go:\d+|^Node\.js v\d`

	exception  pattern = `^\s*([\w.]*(Error|Exception)\b( \[\w+\])?:|panic: |fatal error: )`
	errorWords pattern = `(?i)error|exception|fatal|panic|\bfail|\berr\b|cannot|can't|couldn't|could not|unable|missing|required|not set|not found|no such|no module|invalid|denied|refused|must be|read-only|bad option`
	// harmless is a line that says it is no error, whatever words it has.
	harmless pattern = `^.{0,60}?(\b(WARN(ING)?|INFO|DEBUG|NOTICE|\w*Warning)\b|\bnpm (warn|notice)\b|[\[(](?i:warn(ing)?|info|debug|notice)[\])]|level"?[=:] ?"?((?i:warn|info|debug)|[1-4]0\b)|⚠|"?(GET|HEAD|POST|PUT|PATCH|DELETE) /\S*( HTTP/[\d.]+")? \d{3}\b)|^\W*(?i:warn(ing)?|info|debug|note|notice|deprecated)\b|(?i:\b(skipping|falling back)\b)`
	// epilogue is what launchers and frameworks add after the real error.
	epilogue pattern = `(?i)^npm (error|ERR!)( (code \d+|code ELIFECYCLE|path |command |errno |workspace |location |Lifecycle script|A complete log|Did you mean|To see a list of scripts|\s+npm \w+)|$)|ELIFECYCLE|^error Command failed|^exit status \d+$|Worker failed to boot|Worker \(pid:\d+\) exited|Shutting down|^\W*(\w+\W+)?((application |server )?(startup failed|failed to (start|boot))( the)?( server| app| application)?|exiting|aborting)[\W]*(exiting\W*)?$`
)

// entries groups lines, and leaves out the harmless groups and the platform's own.
func entries(lines []string) []entry {
	var grouped []entry
	// A Python traceback and Node's excerpt both end with their message, which is not indented.
	var awaited int
	for _, line := range unfoldJSON(lines) {
		line = clip.To(line, longestLine)
		last := len(grouped) - 1
		switch {
		case pythonTrace.matches(line):
			if last < 0 || !grouped[last].isChained() {
				grouped = append(grouped, nil)
			}
			awaited = 1
		case nodeSource.matches(line):
			grouped, awaited = append(grouped, nil), 4
		case last >= 0 && awaited > 1:
			awaited--
			if strings.HasPrefix(strings.TrimSpace(line), "^") {
				awaited = 1
			}
		case last > 0 && len(grouped[last]) == 1 && fieldComplaint.matches(line):
			grouped = append(grouped[:last-1], slices.Concat(grouped[last-1:]...))
		case last >= 0 && continuation.matches(line):
		case last >= 0 && awaited == 1:
			awaited = 0
		default:
			grouped = append(grouped, nil)
		}
		if pattern(`^\s+at \S`).matches(line) {
			grouped = rejoinMessage(grouped)
		}
		grouped[len(grouped)-1] = append(grouped[len(grouped)-1], line)
	}
	return slices.DeleteFunc(grouped, func(e entry) bool {
		head := strings.TrimSpace(e[0])
		return len(e) == 1 && head == "" || strings.HasPrefix(head, logs.NoteMark) || harmless.matches(head) && !e.isFatal()
	})
}

// unfoldJSON turns each line of a structured log that tells of an error into the plain lines it stands for.
func unfoldJSON(lines []string) (unfolded []string) {
	for _, line := range lines {
		if !strings.HasPrefix(line, `{"`) || !gjson.Valid(line) {
			unfolded = append(unfolded, line)
			continue
		}
		first := func(paths ...string) string {
			for _, field := range gjson.GetMany(line, paths...) {
				if field.Type == gjson.String || field.Type == gjson.Number {
					return field.String()
				}
			}
			return ""
		}
		message, detail := first("msg", "message", "event"), first("err.message", "error.message", "err", "error")
		switch stack := first("err.stack", "error.stack", "stack", "exception", "exc_info"); {
		case pattern(`^((?i)warn|info|debug|trace|[1-4]0$)`).matches(first("level", "severity", "levelname")):
		case stack != "":
			unfolded = append(unfolded, strings.Split(stack, "\n")...)
		case message+detail != "":
			unfolded = append(unfolded, strings.TrimSpace("error: "+message+" "+detail))
		default:
			unfolded = append(unfolded, line)
		}
	}
	return unfolded
}

// rejoinMessage takes entries of which the last is about to get a JavaScript stack frame. If that entry is only the
// end of a message of several lines, it is joined to the start.
func rejoinMessage(grouped []entry) []entry {
	const longestMessage = 12
	for i := len(grouped) - 1; i >= max(0, len(grouped)-longestMessage) && len(grouped[i]) > 0; i-- {
		if grouped[i].hasTrace() {
			break
		}
		if slices.ContainsFunc(grouped[i], exception.matches) {
			return append(grouped[:i], slices.Concat(grouped[i:]...))
		}
	}
	return grouped
}

// isChained reports a Python traceback that announces another.
func (e entry) isChained() bool {
	return slices.ContainsFunc(e[max(0, len(e)-2):], pattern(`^(During handling of|The above exception)`).matches)
}

// isFatal reports the words with which a runtime gives up.
func (e entry) isFatal() bool { return slices.ContainsFunc(e, pattern(`^Node\.js v\d`).matches) }

// hasTrace looks from the end, where the frames are.
func (e entry) hasTrace() bool {
	for _, line := range slices.Backward(e) {
		if stackFrame.matches(line) {
			return true
		}
	}
	return false
}

func (e entry) isError() bool { return e.hasTrace() || errorWords.matches(e[0]) }

func (e entry) isEpilogue() bool {
	if e.hasTrace() {
		return slices.ContainsFunc(e, pattern(`^gunicorn\.errors\.HaltServer`).matches)
	}
	return epilogue.matches(e[0])
}
