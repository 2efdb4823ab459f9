package agents

import (
	"io/fs"
	"net/url"
	"slices"
	"strings"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/skills"
)

const (
	// maxText bounds a command or a variable, which must fit in one argument of a process.
	maxText                  = 64 << 10
	maxEntries               = 50
	minMemoryMB, maxMemoryMB = 64, 16 << 10
)

func badRecipe(format string, args ...any) *api.Error {
	return api.Errorf(api.CodeConfigInvalid, format, args...)
}

// checkRecipe quotes no value, since the commonest mistake is to put a secret in one.
func checkRecipe(recipe api.Recipe) error {
	switch {
	case strings.TrimSpace(recipe.Command) == "":
		return badRecipe("The agent has no command.").Then(`Give one with --command or in the recipe, such as "opencode acp".`)
	case !isText(recipe.Command) || !isText(recipe.Install) || !isText(recipe.Instructions) || !isText(recipe.Node):
		return badRecipe("The command, the install step and the instructions must each be plain text of at most %d KB.", maxText>>10).
			Then("Move long instructions into a skill.")
	case recipe.MemoryMB != 0 && (recipe.MemoryMB < minMemoryMB || recipe.MemoryMB > maxMemoryMB):
		return badRecipe("memoryMB must be between %d and %d.", minMemoryMB, maxMemoryMB).Then("Correct it, or leave it out for %d.", defaultMemoryMB)
	case len(recipe.Secrets) > maxSecrets || max(len(recipe.Env), len(recipe.Skills), len(recipe.MCPServers)) > maxEntries:
		return badRecipe("A recipe can have at most %d secrets, and %d each of variables, skills and MCP servers.", maxSecrets, maxEntries).
			Then("Leave out those that the agent does not use.")
	case slices.ContainsFunc(recipe.Secrets, func(name string) bool { return appconfig.CheckVariable(name) != nil }):
		return badRecipe("An entry under secrets is not a variable's name.").
			Then("List only names, such as ANTHROPIC_API_KEY, and store each value with `ghosty agent secrets set`.")
	}
	for name, value := range recipe.Env {
		if err := checkVariable(name); err != nil {
			return err
		}
		if secretReference().MatchString(value) {
			return badRecipe("The variable %s refers to a secret, which only an MCP server's settings can.", name).
				Then("List %s under secrets instead: the agent gets each as a variable.", name)
		}
		if err := checkValue(recipe, name, value); err != nil {
			return err
		}
	}
	for name, server := range recipe.MCPServers {
		if err := checkServer(recipe, name, server); err != nil {
			return err
		}
	}
	return checkSkills(recipe.Skills)
}

func isText(text string) bool { return len(text) <= maxText && !strings.ContainsRune(text, 0) }

func checkVariable(name string) error {
	if appconfig.CheckVariable(name) != nil {
		return badRecipe("An entry under env is not a variable that a recipe can set.").
			Then("Use letters, digits and underscores. PORT, PATH, HOME, TMPDIR and GHOSTY_… are the platform's own.")
	}
	return nil
}

// checkValue checks a variable or a header.
func checkValue(recipe api.Recipe, name, value string) error {
	if !isText(value) {
		return badRecipe("The value of %.80s must be plain text of at most %d KB.", name, maxText>>10).Then("Shorten it.")
	}
	references := secretReference().FindAllStringSubmatch(value, -1)
	if len(references) == 0 && value != "" && namesACredential(name) {
		return badRecipe("The recipe gives %.80s a value, but a recipe holds no secrets: it gets shared and committed.", name).
			Then("List its name under secrets, and store the value with `ghosty agent secrets set`. An MCP server takes it as ${NAME}.")
	}
	for _, reference := range references {
		if !slices.Contains(recipe.Secrets, reference[1]) {
			return badRecipe("%.80s refers to a secret that the recipe does not list.", name).Then("Add that name under secrets.")
		}
	}
	return nil
}

func namesACredential(name string) bool {
	lastWord := name[strings.LastIndexAny(name, "_-")+1:]
	return slices.Contains([]string{"key", "apikey", "token", "secret", "password", "authorization"}, strings.ToLower(lastWord))
}

func checkServer(recipe api.Recipe, name string, server api.MCPServer) error {
	if appconfig.CheckIdentifier(name) != nil || name == ownServer {
		return badRecipe("%.80q cannot be an MCP server's name.", name).Then("Use letters, digits and dashes. The server named ghosty is always there.")
	}
	address, err := url.Parse(server.URL)
	isCommand := server.Command != "" && isText(server.Command) && server.URL == "" && len(server.Headers) == 0
	isAddress := err == nil && (address.Scheme == "https" || address.Scheme == "http") && address.Host != "" && address.User == nil &&
		server.Command == "" && len(server.Env) == 0
	if !isCommand && !isAddress {
		return badRecipe("The MCP server %s is neither a command nor a web address.", name).
			Then("Give it either command and env, or url and headers. A url starts with https:// and holds no password.")
	}
	for variable, value := range server.Env {
		if err := checkVariable(variable); err != nil {
			return err
		}
		if err := checkValue(recipe, variable, value); err != nil {
			return err
		}
	}
	for header, value := range server.Headers {
		if err := checkValue(recipe, header, value); err != nil {
			return err
		}
	}
	return nil
}

func isSkillName(name string) bool { return appconfig.CheckName(name) == nil }

func checkSkills(list []api.Skill) error {
	size := 0
	for _, skill := range list {
		_, isOurs := skills.Find(skill.Name)
		hasEntry := slices.ContainsFunc(skill.Files, func(file api.SkillFile) bool { return file.Path == skills.File })
		switch {
		case !isSkillName(skill.Name):
			return badRecipe("%.80q cannot be a skill's name.", skill.Name).Then("Name its folder with lower-case letters, digits and single dashes.")
		case len(skill.Files) == 0 && !isOurs:
			return badRecipe("Ghosty has no skill named %s.", skill.Name).Then("For a skill of your own, give its folder, as in ./skills/%s.", skill.Name)
		case len(skill.Files) > 0 && !hasEntry:
			return badRecipe("The skill %s has no %s.", skill.Name, skills.File).Then("Add that file, with a name and a description at its top.")
		}
		for _, file := range skill.Files {
			if !fs.ValidPath(file.Path) || file.Path == "." || strings.ContainsAny(file.Path, "\\\x00") {
				return badRecipe("A file of the skill %s lies outside its folder.", skill.Name).Then("Give each file a path inside it, with / between folders.")
			}
			size += len(file.Content)
		}
	}
	if size > api.MaxSkills {
		return api.Errorf(api.CodeTooLarge, "The skills are larger than %d KB together.", api.MaxSkills>>10).Then("Fetch large files in the install step.")
	}
	return nil
}
