package buildplan

import (
	"regexp"
	"slices"
	"strings"
)

// maxCommand bounds a command with its scripts written out, which scripts that call each other could make endless.
const maxCommand = 16 << 10

// scriptCalled returns the script that a command such as `npm run build` runs, and the arguments it passes on.
func (p *nodePackage) scriptCalled(command string) (name string, arguments []string) {
	words := strings.Fields(command)
	if len(words) < 2 || !slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, words[0]) {
		return "", nil
	}
	manager, words := words[0], words[1:]
	if len(words) > 1 && (words[0] == "run" || words[0] == "run-script") {
		words = words[1:]
	} else if words[0] == "install" {
		return "", nil
	}
	name, arguments = words[0], words[1:]
	switch {
	case p.Scripts[name] == "":
		return "", nil
	case len(arguments) == 0:
		return name, nil
	case arguments[0] == "--":
		return name, arguments[1:]
	case manager == "npm":
		return "", nil // The flags are npm's own, such as --workspace.
	default:
		return name, arguments
	}
}

// expand writes out the scripts that a command runs, with their pre and post hooks, as commands to run in order.
// That spares the package manager's start-up, which is longer than that of most apps.
func (p *nodePackage) expand(command string) []string {
	budget := maxCommand
	commands := p.expandWithin(command, &budget)
	if budget < 0 {
		return []string{command}
	}
	return commands
}

func (p *nodePackage) expandWithin(command string, budget *int) []string {
	if *budget -= len(command); *budget < 0 {
		return nil
	}
	var commands []string
	links := chain(command)
	for i, link := range links {
		if runs(link, "cd", "export", "set", "source", ".") {
			// What follows depends on this shell's state, and may be another package's script.
			return append(commands, strings.Join(links[i:], " && "))
		}
		name, arguments := p.scriptCalled(link)
		scripts := nonEmpty(p.Scripts["pre"+name], strings.Join(slices.Concat([]string{p.Scripts[name]}, arguments), " "), p.Scripts["post"+name])
		if name == "" || strings.ContainsAny(link, "|;&<>\n") || containsAny(strings.Join(scripts, " "), "npm_", "INIT_CWD") {
			commands = append(commands, link)
			continue
		}
		for _, script := range scripts {
			commands = append(commands, p.expandWithin(strings.TrimSpace(script), budget)...)
		}
	}
	return nonEmpty(commands...)
}

// reach returns a command together with every script that it may run, however it is wrapped, for recognising programs.
func (p *nodePackage) reach(command string) string {
	texts, seen := []string{command}, map[string]bool{}
	for i := 0; i < len(texts); i++ {
		for _, call := range calls(texts[i]) {
			for _, name := range p.scriptsRunBy(call) {
				if !seen[name] {
					seen[name] = true
					texts = append(texts, p.Scripts["pre"+name], p.Scripts[name], p.Scripts["post"+name])
				}
			}
		}
	}
	return strings.Join(texts, "\n")
}

func (p *nodePackage) scriptsRunBy(call []string) []string {
	if name, _ := p.scriptCalled(strings.Join(call, " ")); name != "" {
		return []string{name}
	}
	if isCall(call, "run-p", "run-s", "npm-run-all") {
		return operands(call)
	}
	// concurrently spells a script as npm:name.
	var names []string
	for _, word := range call {
		if name, found := strings.CutPrefix(word, "npm:"); found {
			names = append(names, name)
		}
	}
	return names
}

// buildingIn returns the commands of the scripts, among those that a command runs, whose names say that they build.
func (p *nodePackage) buildingIn(command string) []string {
	var scripts []string
	for _, call := range calls(p.reach(command)) {
		if name, _ := p.scriptCalled(strings.Join(call, " ")); containsAny(name, "build", "compile") {
			scripts = append(scripts, "npm run "+name)
		}
	}
	return p.expand(strings.Join(scripts, " && "))
}

// runsDevServer reports whether a command starts a server that is meant only for development.
func runsDevServer(command string) bool {
	return slices.ContainsFunc(calls(command), isDevServer)
}

// watches reports whether a command restarts or refreshes the app when its files change.
func watches(command string) bool {
	return containsAny(command+" ", "--watch", " -w ", "--hot") || runs(command, "nodemon", "node-dev", "ts-node-dev", "tsnd", "tsx watch") ||
		runsDevServer(command) && !runs(command, "nest start")
}

// fileServer reports whether a command only serves a folder of files, and returns the folder if it names one.
func fileServer(command string) (folder string, singlePage, found bool) {
	all := calls(command)
	if len(all) != 1 {
		return "", false, false
	}
	switch call := all[0]; {
	case isCall(call, "serve", "http-server", "live-server", "lite-server", "sirv"):
		if named := operands(call); len(named) > 0 && !strings.Contains(named[0], ":") {
			folder = named[0]
		}
		return folder, slices.Contains(call, "-s") || slices.Contains(call, "--single"), true
	case isFrameworksFileServer(call), isCall(call, "browser-sync", "python3 -m http.server", "python -m http.server"):
		return "", false, true
	}
	return "", false, false
}

// isBuildWork reports whether a command writes to the app's folder, which only the build may do.
func isBuildWork(command string) bool {
	all := calls(command)
	if len(all) != 1 || strings.Contains(command, "--watch") {
		return false
	}
	call := all[0]
	return isCall(call, "tsc", "tsc-alias", "esbuild", "tsup", "rollup", "babel", "rimraf", "ncp", "copyfiles", "sass", "tailwindcss", "prisma generate", "npm run build") ||
		isCall(call, "webpack") && !runsDevServer(command) ||
		len(call) > 1 && (call[1] == "build" || call[1] == "vite:build") && !isCall(call, "node", "serve", "http-server", "sirv")
}

func isInstall(command string) bool {
	words := strings.Fields(command)
	return len(chain(command)) == 1 && len(words) > 0 && (command == "yarn" ||
		isCall(words, "npm install", "npm i", "npm ci", "pnpm install", "pnpm i", "yarn install", "bun install") && len(operands(words)) == 1 && !strings.Contains(command, "--prefix"))
}

// withoutWatcher turns a command that restarts on changes into one that runs once. It returns "" if that leaves no file to run.
func withoutWatcher(command string) string {
	words := strings.Fields(command)
	at := slices.IndexFunc(words, func(word string) bool {
		return slices.Contains([]string{"nodemon", "node-dev", "ts-node-dev", "tsnd", "node", "tsx", "bun"}, word)
	})
	if at < 0 || !watches(command) {
		return command
	}
	before, program, arguments := words[:at], words[at], words[at+1:]
	if at > 0 && before[at-1] == "npx" {
		before = before[:at-1]
	}
	if program == "node" || program == "tsx" || program == "bun" {
		arguments = slices.DeleteFunc(arguments, func(word string) bool {
			return word == "watch" || word == "--hot" || strings.HasPrefix(word, "--watch")
		})
		return strings.Join(slices.Concat(before, []string{program}, arguments), " ")
	}
	var preload []string
	for i, word := range arguments {
		switch word = strings.Trim(word, `"'`); {
		case i > 0 && slices.Contains([]string{"-r", "--require"}, arguments[i-1]):
			preload = append(preload, "-r", word)
		case i > 0 && isWatchersFlag(arguments[i-1]):
		case word != "" && word[0] != '-':
			runtime := "node"
			if isTypeScript(word) {
				runtime = "tsx"
			}
			return strings.Join(slices.Concat(before, []string{runtime}, preload, []string{word}, ownArguments(arguments[i+1:])), " ")
		}
	}
	return ""
}

// isWatchersFlag knows the flags of nodemon and its kind that take a value.
func isWatchersFlag(word string) bool {
	return slices.Contains([]string{"-w", "--watch", "-i", "--ignore", "-e", "--ext", "--config", "-d", "--delay", "-x", "--exec", "--signal"}, word)
}

// ownArguments picks, from the words after a watched file, those that the watcher would pass on to it.
func ownArguments(after []string) (own []string) {
	words := regexp.MustCompile(`(?:"[^"]*"|'[^']*'|[^\s"'])+`).FindAllString(strings.Join(after, " "), -1)
	for i, word := range words {
		switch flag, _, _ := strings.Cut(word, "="); {
		case strings.ContainsAny(word[:1], "&|;"):
			return own
		case word == "--":
			return append(own, words[i+1:]...)
		case isWatchersFlag(flag), i > 0 && isWatchersFlag(words[i-1]), word == "-L", word == "--legacy-watch":
		default:
			own = append(own, word)
		}
	}
	return own
}

func isTypeScript(file string) bool {
	return strings.HasSuffix(file, ".ts") || strings.HasSuffix(file, ".mts") || strings.HasSuffix(file, ".tsx")
}

// withoutMissingEnvFiles drops Node's --env-file=.env, which would stop it: such files are never shipped.
func (p *nodePackage) withoutMissingEnvFiles(command string) string {
	command = strings.ReplaceAll(command, "--env-file .env", "--env-file=.env")
	words := slices.DeleteFunc(strings.Split(command, " "), func(word string) bool {
		file, found := strings.CutPrefix(word, "--env-file=")
		return found && strings.Contains(file, ".env") && !p.has(p.path(file))
	})
	return strings.Join(words, " ")
}
