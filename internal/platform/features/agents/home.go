package agents

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/runner"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/skills"
)

// Where in HOME agents look for standing instructions and for skills.
var (
	instructionFiles = [...]string{"AGENTS.md", ".claude/CLAUDE.md", ".gemini/GEMINI.md", ".config/opencode/AGENTS.md"}
	skillFolders     = [...]string{".agents/skills", ".claude/skills"}
)

const (
	// Agents keep their own notes in their instruction files, so only the text between these is ours to replace.
	blockStart = "<!-- ghosty: from the recipe; replaced by each update -->\n"
	blockEnd   = "<!-- ghosty: end -->\n"
	// skillList names the skills that the last set-up installed.
	skillList = ".ghosty/recipe-skills"
	// maxKept bounds a file of the agent's own that is read here.
	maxKept = 4 << 20
)

const briefing = `You work in a box on a Ghosty server, for a person whose editor is on another computer. The working folder holds
the code of the app %s, and the ghosty command and MCP tools are signed in for that app alone.

- Others may have shipped since you last ran: start with pull_app.
- Show a change with create_preview, and give the person its address. They cannot open localhost in this box.
- All that is in the working folder ships with a deploy. Keep notes, logins and tools in HOME.

`

// writeHome writes the recipe's instructions and skills into HOME, where no deploy looks.
func (s *Service) writeHome(ctx context.Context, agent store.Agent) error {
	earlier, err := s.readHome(ctx, agent.ID, append([]string{skillList}, instructionFiles[:]...))
	if err != nil {
		return err
	}
	var entries []runner.Entry
	add := func(name string, content []byte) {
		mode := fs.FileMode(0o644)
		if bytes.HasPrefix(content, []byte("#!")) {
			mode = 0o755
		}
		entries = append(entries, runner.Entry{Path: name, Mode: mode, Content: bytes.NewReader(content)})
	}

	instructions, wanted := agent.Recipe.V.Instructions, map[string][]api.SkillFile{}
	if agent.AppID != "" {
		instructions = fmt.Sprintf(briefing, agent.App) + instructions
		wanted["ghosty"], wanted["ghosty-docs"] = nil, nil
	}
	for name, text := range earlier {
		if name != skillList {
			add(name, []byte(withBlock(text, instructions)))
		}
	}
	for _, skill := range agent.Recipe.V.Skills {
		wanted[skill.Name] = skill.Files
	}
	names := slices.Sorted(maps.Keys(wanted))
	for _, folder := range skillFolders {
		for _, name := range slices.Concat(strings.Fields(earlier[skillList]), names) {
			if isSkillName(name) {
				entries = append(entries, runner.Entry{Path: path.Join(folder, name), Deleted: true})
			}
		}
		for name, files := range wanted {
			if own, ok := skills.Find(name); ok && len(files) == 0 {
				files = []api.SkillFile{{Path: skills.File, Content: own.Text}}
			}
			for _, file := range files {
				add(path.Join(folder, name, file.Path), file.Content)
			}
		}
	}
	add(skillList, []byte(strings.Join(names, "\n")))

	return s.Runner.WriteVolume(ctx, agent.ID, homeVolume, func(yield func(runner.Entry, error) bool) {
		for _, entry := range entries {
			if !yield(entry, nil) {
				return
			}
		}
	})
}

// readHome returns files by name, with "" for a missing one. One that cannot be read whole is left out,
// so that it is not overwritten.
func (s *Service) readHome(ctx context.Context, agentID string, names []string) (map[string]string, error) {
	home, err := s.Runner.OpenVolume(ctx, agentID, homeVolume)
	if err != nil {
		return nil, err
	}
	defer home.Close()
	texts := map[string]string{}
	for _, name := range names {
		var text []byte
		file, err := home.Open(name)
		if err == nil {
			text, err = io.ReadAll(io.LimitReader(file, maxKept))
			file.Close()
		}
		if errors.Is(err, fs.ErrNotExist) || err == nil && len(text) < maxKept {
			texts[name] = string(text)
		} else {
			s.note(agentID, "~/%s is not an ordinary text file, so it was left as it is.", name)
		}
	}
	return texts, nil
}

// withBlock puts instructions in place of those that a file has from us, or else at its start.
func withBlock(file, instructions string) string {
	block := blockStart + strings.TrimSpace(instructions) + "\n" + blockEnd
	before, rest, started := strings.Cut(file, blockStart)
	if _, after, ended := strings.Cut(rest, blockEnd); started && ended {
		return before + block + after
	}
	return block + file
}
