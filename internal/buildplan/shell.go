package buildplan

import (
	"path"
	"slices"
	"strings"
)

// calls lists the programs that a command line runs, each with its arguments.
//
// It reads quoted text as commands too, so that it sees inside `concurrently "vite" "node api.js"`.
// That makes it good for recognising a command and unfit for rewriting one.
func calls(command string) [][]string {
	var all [][]string
	for part := range strings.FieldsFuncSeq(command, func(r rune) bool { return strings.ContainsRune("&|;()\"'\n", r) }) {
		if words := withoutWrappers(strings.Fields(part)); len(words) > 0 {
			all = append(all, words)
		}
	}
	return all
}

// withoutWrappers drops the words before the program that does the work, as in `cross-env A=1 npx vite`.
func withoutWrappers(words []string) []string {
	for len(words) > 0 {
		switch word := words[0]; {
		case word == "dotenv" && slices.Contains(words, "--"):
			words = words[slices.Index(words, "--")+1:]
		case slices.Contains([]string{"npx", "bunx", "cross-env", "env", "exec", "dotenv"}, word), strings.Contains(word, "="), word[0] == '-':
			words = words[1:]
		default:
			return slices.Concat([]string{path.Base(word)}, words[1:])
		}
	}
	return nil
}

// runs reports whether a command line runs one of the programs. A program may come with its first arguments.
func runs(command string, programs ...string) bool {
	return slices.ContainsFunc(calls(command), func(call []string) bool { return isCall(call, programs...) })
}

func isCall(call []string, programs ...string) bool {
	line := strings.Join(call, " ") + " "
	return slices.ContainsFunc(programs, func(program string) bool { return strings.HasPrefix(line, program+" ") })
}

// shellSyntax holds the characters that give a command line more structure than words and &&.
const shellSyntax = "\"'`|;()#\\\n"

// chain splits `a && b` into its commands. A line with any other structure stays whole.
func chain(command string) []string {
	if strings.ContainsAny(command, shellSyntax) {
		return []string{command}
	}
	commands := strings.Split(command, "&&")
	for i := range commands {
		commands[i] = strings.TrimSpace(commands[i])
	}
	return commands
}

// Sequence joins commands so that each starts in the same folder, and the first failure stops the rest.
func Sequence(commands []string) string {
	if len(commands) == 1 {
		return commands[0]
	}
	grouped := make([]string, len(commands))
	for i, command := range commands {
		if strings.ContainsAny(command, "#\n") {
			command += "\n"
		}
		grouped[i] = "( " + command + " )"
	}
	return strings.Join(grouped, " && ")
}

// within makes a command run in a subfolder.
func within(dir, command string) string {
	if dir == "." {
		return command
	}
	return "cd " + shellWord(dir) + " && " + command
}

// shellWord quotes a file's name, if it needs it.
func shellWord(name string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./@:+="
	if name != "" && strings.Trim(name, plain) == "" {
		return name
	}
	if !strings.ContainsAny(name, "\"$`\\") {
		return `"` + name + `"` // Windows knows only these quotes.
	}
	return "'" + strings.ReplaceAll(name, "'", `'\''`) + "'"
}

// operands returns a call's arguments that are neither flags nor numbers.
func operands(call []string) []string {
	return slices.DeleteFunc(slices.Clone(call[1:]), func(word string) bool {
		return word[0] == '-' || word[0] == '$' || strings.Trim(word, "0123456789.:") == "" && word != "."
	})
}
