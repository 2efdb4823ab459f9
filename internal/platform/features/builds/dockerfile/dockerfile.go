// Package dockerfile builds a Dockerfile into layers, with BuildKit's parser and each RUN in the runner's own sandbox.
//
// A step's layer is named for the layers below it and for all else that decides its content, so a layer that exists
// is the cache. Only the stages that the last one needs are built.
package dockerfile

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"maps"
	"net/http"
	"runtime"
	"slices"
	"strconv"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/moby/buildkit/frontend/dockerfile/instructions"
	"github.com/moby/buildkit/frontend/dockerfile/parser"
	"github.com/moby/buildkit/frontend/dockerfile/shell"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/buildplan"
	"github.com/ghosty/ghosty/internal/platform/infra/images"
	"github.com/ghosty/ghosty/internal/platform/infra/runner"
	"github.com/ghosty/ghosty/internal/problem"
)

const (
	maxFile = 1 << 20
	// defaultPath is the PATH of an image that sets none.
	defaultPath = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
)

// Build is one build of a Dockerfile. Set its exported fields, and call Run once.
type Build struct {
	// App owns the layers, and ID is unique to this build.
	App, ID string
	Runner  runner.Runner
	// Source is the app's folder, and File the Dockerfile's path in it.
	Source fs.FS
	File   string
	// Args are the values that an ARG may take, and Secrets those that a secret mount may. A base image's ONBUILD gets no secret.
	Args, Secrets map[string]string
	// Salt is part of every step's name. A new one builds everything again.
	Salt string
	// OwnHealthCheck is set if the app's config has one, which takes the place of HEALTHCHECK.
	OwnHealthCheck bool

	Pull func(ctx context.Context, reference string) (images.Image, error)
	// Execute runs a step's process to its end, and fails if that does.
	Execute func(ctx context.Context, spec runner.Spec) error
	// Client fetches what ADD names, and Guard bounds what is written.
	Client *http.Client
	Guard  func(iter.Seq2[runner.Entry, error]) iter.Seq2[runner.Entry, error]
	// Announce is told of each instruction that does work, and whether an earlier build has done it.
	Announce func(instruction string, cached bool)

	// Used lists the layers of every stage, and Warnings what had no effect. Both are valid after a failure too.
	Used     []string
	Warnings []api.Warning

	lex     *shell.Lex
	stages  []instructions.Stage
	built   map[int]*Stage
	globals map[string]string
	// taken holds the secrets that ARGs have taken so far, by name.
	taken   map[string]string
	context *tree
	// expanded counts the bytes that filling in variables has made.
	expanded int
	// current is the instruction that is being carried out.
	current instruction
}

type instruction struct {
	text string
	line int
	// foreign is set for what a pulled image left with ONBUILD.
	foreign bool
}

// Stage is an image in the making.
type Stage struct {
	Layers []string
	Config v1.Config
	// Copied lists the absolute paths at which the app's own files were put.
	Copied []string

	args map[string]string
	// written is set if the command is from the Dockerfile, and not from a base image.
	written bool
	// ownCommand is set once the stage has a CMD, which a later ENTRYPOINT then leaves alone.
	ownCommand bool
	ownPorts   bool
	// ownSignal is set if the STOPSIGNAL is from the Dockerfile, as health always is.
	ownSignal bool
	health    healthCheck
	// ships is set for the last stage, and those that it is built on.
	ships bool
	// pulled is set for an image, and for a stage while it is being built directly on one.
	pulled bool
}

// Error is the failure of one line.
type Error struct {
	Line int
	Err  error
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Err) }
func (e *Error) Unwrap() error { return e.Err }

// at gives an error the current line, unless it has that of a stage which this one needed.
func (b *Build) at(err error) error {
	if _, located := errors.AsType[*Error](err); located || err == nil {
		return err
	}
	return &Error{b.current.line, err}
}

func unsupported(what, instead string) error {
	return problem.Errorf("Ghosty does not support %s.", what).Then("%s", instead)
}

func (b *Build) warn(text, next string) {
	b.Warnings = append(b.Warnings, api.Warning{Code: buildplan.WarnLeftOut, Text: fmt.Sprintf("%s, line %d: %s", b.File, b.current.line, text), Next: next})
}

// Run returns the last stage. Its error is an *Error.
func (b *Build) Run(ctx context.Context) (*Stage, error) {
	if err := b.parse(); err != nil {
		return nil, b.at(err)
	}
	return b.stage(ctx, len(b.stages)-1, true)
}

func (b *Build) parse() error {
	text, err := readSmall(b.Source, b.File)
	if err != nil {
		return err
	}
	if syntax, _, where, found := parser.DetectSyntax(text); found && !strings.Contains(syntax, "docker/dockerfile") {
		b.current.line = firstLine(where)
		return unsupported(fmt.Sprintf("the syntax %.100q", syntax), "Remove that line, and use Docker's own instructions.")
	}
	parsed, err := buildplan.ParseDockerfile(bytes.NewReader(text))
	b.stages = parsed.Stages
	if located, ok := errors.AsType[*parser.LocationError](err); ok && len(located.Locations) > 0 {
		b.current.line = firstLine(located.Locations[0])
	}
	if err == nil && len(b.stages) == 0 {
		err = errors.New("it has no FROM")
	}
	if err != nil {
		return problem.Errorf("%s cannot be read: %.300s.", b.File, err).Then("Correct it, and deploy again.")
	}

	b.lex, b.built, b.globals = shell.NewLex(parsed.Escape), map[int]*Stage{}, map[string]string{}
	b.taken = map[string]string{}
	for _, side := range []string{"BUILD", "TARGET"} {
		b.globals[side+"PLATFORM"], b.globals[side+"OS"], b.globals[side+"ARCH"], b.globals[side+"VARIANT"] = "linux/"+runtime.GOARCH, "linux", runtime.GOARCH, ""
	}
	for _, global := range parsed.Globals {
		b.current.line = firstLine(global.Location())
		if err := b.declare(&global, b.globals, nil); err != nil {
			return err
		}
	}
	b.context, err = contextTree(b.Source, b.File)
	return err
}

func readSmall(files fs.FS, name string) ([]byte, error) {
	file, err := files.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxFile+1))
	if len(text) > maxFile {
		return nil, fmt.Errorf("%s is larger than %d MiB", name, maxFile>>20)
	}
	return text, err
}

func firstLine(location []parser.Range) int {
	if len(location) == 0 {
		return 0
	}
	return location[0].Start.Line
}

// stage builds a stage, once. The stages that ship are asked for first, since FROM comes before any --from.
func (b *Build) stage(ctx context.Context, index int, ships bool) (*Stage, error) {
	if s, begun := b.built[index]; s != nil {
		return s, nil
	} else if begun {
		return nil, problem.Errorf("Two stages each need the other.").Then("Have a stage copy only from those above it.")
	}
	b.built[index] = nil
	defer func(outer instruction) { b.current = outer }(b.current)
	planned := b.stages[index]
	b.current = instruction{text: planned.SourceCode, line: firstLine(planned.Location)}
	s, triggers, err := b.from(ctx, index, ships)
	if err != nil {
		return nil, b.at(err)
	}
	for i, command := range slices.Concat(triggers, planned.Commands) {
		b.current.foreign = i < len(triggers) && s.pulled
		if b.current.text = fmt.Sprint(command); i >= len(triggers) {
			b.current.line = firstLine(command.Location())
		}
		if err := b.apply(ctx, s, command); err != nil {
			return nil, b.at(err)
		}
	}
	b.built[index], s.pulled = s, false
	return s, nil
}

// from starts a stage on its base, and returns the instructions that the base has left for it with ONBUILD.
func (b *Build) from(ctx context.Context, index int, ships bool) (s *Stage, triggers []instructions.Command, err error) {
	planned, expand := b.stages[index], b.expander(runner.Variables(b.globals))
	name, err := expand(planned.BaseName)
	platform, platformErr := expand(planned.Platform)
	switch err := errors.Join(err, platformErr); {
	case err != nil:
		return nil, nil, err
	case platform != "" && !strings.HasPrefix("linux/"+strings.TrimPrefix(platform, "linux/")+"/", "linux/"+runtime.GOARCH+"/"):
		return nil, nil, unsupported(fmt.Sprintf("FROM --platform=%.40s on this server, which is linux/%s", platform, runtime.GOARCH), "Remove --platform.")
	case len(planned.Reset) > 0:
		return nil, nil, unsupported("FROM --reset", "Remove it, and set what should differ with ENV, CMD and the like.")
	}
	base, err := b.find(ctx, name, b.stages[:index], ships)
	if err != nil {
		return nil, nil, err
	}
	s = &Stage{Layers: slices.Clone(base.Layers), Config: *base.Config.DeepCopy(), Copied: slices.Clone(base.Copied), args: map[string]string{}, written: base.written, pulled: base.pulled}
	s.ownSignal, s.health, s.ships = base.ownSignal, base.health, ships
	maps.Copy(s.args, base.args)
	if _, set := lookup(s.Config.Env, "PATH"); !set {
		s.Config.Env = append(s.Config.Env, defaultPath)
	}
	for _, trigger := range s.Config.OnBuild {
		parsed, err := parser.Parse(strings.NewReader(trigger))
		if err != nil {
			return nil, nil, err
		}
		command, err := instructions.ParseCommand(parsed.AST.Children[0])
		if err != nil {
			return nil, nil, err
		}
		triggers = append(triggers, command)
	}
	s.Config.OnBuild = nil
	return s, triggers, nil
}

// find returns one of some stages, or else an image.
func (b *Build) find(ctx context.Context, name string, among []instructions.Stage, ships bool) (*Stage, error) {
	if name == "" {
		return nil, problem.Errorf("The image's name is empty.").Then(`Give its ARG a default, or a value under "env" in app.config.json.`)
	}
	if index, found := instructions.HasStage(among, name); found {
		return b.stage(ctx, index, ships)
	}
	if name == "scratch" {
		return &Stage{}, nil
	}
	image, err := b.Pull(ctx, name)
	b.Used = append(b.Used, image.Layers...)
	return &Stage{Layers: image.Layers, Config: image.Config, pulled: true}, err
}

// open returns the files of what --from names, or else the app's own. The caller closes them.
func (b *Build) open(ctx context.Context, from string) (*tree, error) {
	if from == "" {
		return b.context, nil
	}
	var s *Stage
	index, err := strconv.Atoi(from)
	if err == nil && index >= 0 && index < len(b.stages) {
		s, err = b.stage(ctx, index, false)
	} else {
		s, err = b.find(ctx, from, b.stages, false)
	}
	if err != nil {
		return nil, err
	}
	return b.openStage(ctx, s)
}

func (b *Build) openStage(ctx context.Context, s *Stage) (*tree, error) {
	files, err := b.Runner.OpenLayers(ctx, b.App, s.Layers...)
	return &tree{FS: files, closer: files, layers: s.Layers}, err
}

// layer returns the name of the layer that some inputs give on top of a stage, and calls create unless it exists.
func (b *Build) layer(ctx context.Context, s *Stage, inputs any, create func(layer string) error) (layer string, cached bool, err error) {
	if len(s.Layers) >= images.MaxLayers {
		return "", false, problem.Errorf("The image has more than %d layers.", images.MaxLayers).Then("Join some RUN or COPY lines into one.")
	}
	// A layer that must be searched for secrets is not taken from a build that did not search it.
	search := s.ships && len(b.taken) > 0
	if search {
		inputs = []any{inputs, slices.Sorted(maps.Keys(b.taken))}
	}
	layer = fmt.Sprintf("step-%.16x", sha256.Sum256(fmt.Appendf(nil, "%q %q %#v", b.Salt, s.Layers, inputs)))
	if cached, err = b.Runner.HasLayer(ctx, b.App, layer); err == nil && !cached {
		if err = create(layer); err == nil && search {
			err = b.refuseSecrets(ctx, layer)
		}
	}
	b.Used = append(b.Used, layer)
	return layer, cached, err
}

// step adds such a layer to the stage, for the current instruction.
func (b *Build) step(ctx context.Context, s *Stage, inputs any, create func(layer string) error) error {
	layer, cached, err := b.layer(ctx, s, inputs, func(layer string) error {
		b.Announce(b.current.text, false)
		return create(layer)
	})
	if cached {
		b.Announce(b.current.text, true)
	}
	s.Layers = append(s.Layers, layer)
	return err
}
