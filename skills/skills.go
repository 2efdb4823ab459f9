// Package skills holds Ghosty's skills for coding assistants, in the Agent Skills format. Each is one file.
package skills

import (
	"bytes"
	"embed"
	"sync"

	"go.yaml.in/yaml/v3"
)

// File is the name of a skill's main file.
const File = "SKILL.md"

//go:embed */SKILL.md
var files embed.FS

// Skill is a skill's file, and what its front matter says.
type Skill struct {
	Name        string `yaml:"name"`
	Description string `yaml:"description"`
	Text        []byte `yaml:"-"`
}

// All lists the skills by name.
var All = sync.OnceValue(func() (all []Skill) {
	folders, _ := files.ReadDir(".") // Embedded files can always be read.
	for _, folder := range folders {
		var skill Skill
		skill.Text, _ = files.ReadFile(folder.Name() + "/" + File)
		frontMatter, _, _ := bytes.Cut(skill.Text, []byte("\n---\n"))
		if err := yaml.Unmarshal(frontMatter, &skill); err != nil {
			panic("read skill " + folder.Name() + ": " + err.Error())
		}
		all = append(all, skill)
	}
	return all
})

// Find returns the skill of a name.
func Find(name string) (Skill, bool) {
	for _, skill := range All() {
		if skill.Name == name {
			return skill, true
		}
	}
	return Skill{}, false
}
