// Package builds turns an app's source into a release: immutable layers, and how to serve them.
package builds

import (
	"io"

	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/platform/runner"
)

// Request is one build.
type Request struct {
	// App is the app's id, which owns the layers.
	App string
	// ID is unique to this build, and valid in a layer's name.
	ID string
	// Source lists the layers that hold the app's source, lowest first.
	Source []string
	Config appconfig.Config
	// Env holds the platform's variables and the secrets marked for builds, as NAME=value.
	Env []string
	// Fresh installs dependencies again even if an earlier build's would do.
	Fresh bool
	// Log receives progress and the commands' output.
	Log io.Writer
}

// Release is what a build makes.
type Release = runner.Release

// Step is the part of a build that failed.
type Step string

const (
	StepPlan      Step = "plan"
	StepToolchain Step = "toolchain"
	StepInstall   Step = "install"
	StepBuild     Step = "build"
)

// Failure is a build that failed because of the app. Any other error from a build is the platform's fault.
type Failure struct {
	Step Step
	// Cause says what happened, in plain words, and Next what to do about it.
	Cause, Next string
	// File and Line locate the mistake, when it is known to be in one of the app's files.
	File string
	Line int
	// Exit is how the step's command ended, if one ran.
	Exit runner.Exit
	// Refused lists the outbound connections that the policy blocked during the step.
	Refused []string
}

func (f *Failure) Error() string { return f.Cause }
