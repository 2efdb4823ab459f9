package recipe

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ghosty/ghosty/api"
)

type file struct {
	api.Recipe `yaml:",inline"`
	// SkillSources are the names of Ghosty's own skills, and folders relative to the file.
	SkillSources []string `yaml:"skills"`
}

var (
	recipeKeys = []string{"command", "install", "node", "memoryMB", "env", "secrets", "instructions", "skills", "mcpServers"}
	serverKeys = []string{"command", "env", "url", "headers"}
)

// parse reads a recipe's text. Its errors quote no value, since a secret may have been pasted in.
func parse(path string, text []byte) (parsed file, err error) {
	var document, another yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	if err := decoder.Decode(&document); err == io.EOF {
		return parsed, nil
	} else if err != nil {
		return parsed, explain(path, err)
	}
	if err := decoder.Decode(&another); err != io.EOF && (err != nil || another.Content[0].ShortTag() != "!!null") {
		return parsed, api.Errorf(api.CodeConfigInvalid, "%s has more after a --- line, where a recipe ends.", path).Then("Remove that line.")
	}
	if unknown := correctKeys(document.Content[0], recipeKeys); unknown != nil {
		return parsed, unknownKey(path, unknown)
	}
	if err := document.Decode(&parsed); err != nil {
		return parsed, explain(path, err)
	}
	return parsed, nil
}

// correctKeys puts the keys of a map, and of the servers in it, in their right letter case.
// It returns the first that is not known.
func correctKeys(mapping *yaml.Node, known []string) (unknown *yaml.Node) {
	for _, entry := range entries(mapping) {
		key, value := entry[0], entry[1]
		at := slices.IndexFunc(known, func(name string) bool { return strings.EqualFold(name, key.Value) })
		if at < 0 {
			return key
		}
		if key.Value = known[at]; key.Value != "mcpServers" {
			continue
		}
		for _, server := range entries(value) {
			if unknown := correctKeys(server[1], serverKeys); unknown != nil {
				return unknown
			}
		}
	}
	return nil
}

// entries lists a map's keys, each with its value. It leaves out merges, whose keys are checked where they are written.
func entries(mapping *yaml.Node) [][]*yaml.Node {
	if mapping.Kind != yaml.MappingNode {
		return nil
	}
	all := slices.Collect(slices.Chunk(mapping.Content, 2))
	return slices.DeleteFunc(all, func(entry []*yaml.Node) bool { return entry[0].ShortTag() == "!!merge" })
}

func unknownKey(path string, key *yaml.Node) error {
	name := "such key"
	if regexp.MustCompile(`^\w{1,24}$`).MatchString(key.Value) {
		name = "key " + key.Value
	}
	return api.Errorf(api.CodeConfigInvalid, "%s, line %d: a recipe has no %s there.", path, key.Line, name).
		Then("The keys are %s. A server has command and env, or url and headers.", strings.Join(recipeKeys, ", "))
}

// explain keeps only the line of a parser's message.
func explain(path string, err error) error {
	where := path
	if line := regexp.MustCompile(`line \d+`).FindString(err.Error()); line != "" {
		where = fmt.Sprintf("%s, %s", path, line)
	}
	if _, wrongShape := errors.AsType[*yaml.TypeError](err); wrongShape {
		return api.Errorf(api.CodeConfigInvalid, "%s: this key is repeated, or its value has the wrong form.", where).
			Then("command, install and instructions are text. secrets and skills are lists of names: a secret's value never goes in a recipe. env and mcpServers are maps.")
	}
	return api.Errorf(api.CodeConfigInvalid, "%s: this is not valid YAML.", where).
		Then(`Indent with spaces, and put text that holds ": " or starts with a symbol in quotes.`)
}
