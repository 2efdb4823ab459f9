// Package recipe reads the YAML file that describes a hosted agent, with the skills that it names.
// The server checks what the recipe says; this package only checks its form.
package recipe

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/ghosty/ghosty/api"
)

const maxSize = 256 << 10

// Load reads a recipe.
func Load(path string) (api.Recipe, error) {
	var text []byte
	source, err := os.Open(path)
	if err == nil {
		defer source.Close()
		text, err = io.ReadAll(io.LimitReader(source, maxSize+1))
	}
	if err != nil {
		return api.Recipe{}, api.Errorf(api.CodeInvalidInput, "The recipe cannot be read: %v.", err).Then("Give the path of a YAML file.")
	}
	if len(text) > maxSize {
		return api.Recipe{}, api.Errorf(api.CodeTooLarge, "%s is larger than a recipe's limit of %d KB.", path, maxSize>>10).Then("Move long instructions into a skill.")
	}

	parsed, err := parse(path, text)
	if err != nil {
		return api.Recipe{}, err
	}
	room := int64(api.MaxSkills)
	for _, source := range parsed.SkillSources {
		skill := api.Skill{Name: source}
		if strings.ContainsAny(source, `/\.`) {
			if !filepath.IsAbs(source) {
				source = filepath.Join(filepath.Dir(path), source)
			}
			if skill, err = readSkill(source, &room); err != nil {
				return api.Recipe{}, err
			}
		}
		parsed.Skills = append(parsed.Skills, skill)
	}
	return parsed.Recipe, nil
}

// readSkill takes what it reads out of room. It leaves out links and hidden files, where credentials tend to be.
func readSkill(dir string, room *int64) (skill api.Skill, err error) {
	if dir, err = filepath.Abs(dir); err != nil {
		return skill, fmt.Errorf("find skill: %w", err)
	}
	skill.Name = filepath.Base(dir)
	folder := os.DirFS(dir)
	if _, err := fs.Stat(folder, "SKILL.md"); err != nil {
		return skill, api.Errorf(api.CodeConfigInvalid, "%s is not a skill: it has no SKILL.md.", dir).
			Then("Under skills, give the folder that holds that file, relative to the recipe.")
	}
	err = fs.WalkDir(folder, ".", func(path string, entry fs.DirEntry, err error) error {
		hidden := err == nil && path != "." && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules")
		switch {
		case hidden && entry.IsDir():
			return fs.SkipDir
		case err != nil, hidden, !entry.Type().IsRegular():
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if *room -= info.Size() + int64(len(path)); *room < 0 {
			return api.Errorf(api.CodeTooLarge, "With %s, the skills are larger than %d KB together.", dir, api.MaxSkills>>10).
				Then("Fetch large files in the install step.")
		}
		content, err := fs.ReadFile(folder, path)
		skill.Files = append(skill.Files, api.SkillFile{Path: path, Content: content})
		return err
	})
	return skill, err
}
