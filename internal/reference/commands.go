package reference

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// sharedFlags mean the same on every command that has them, and are described once.
var sharedFlags = []string{"app", "company", "server"}

// Commands describes every command that the help shows.
func Commands(root *cobra.Command) string {
	p := newPage("Commands", "Every command of `ghosty`, with its flags and examples. [The command line](cli.md) explains how they find their app, and what they print.")
	for _, group := range append(root.Groups(), &cobra.Group{Title: "Other"}) {
		var rows [][]string
		for _, cmd := range shown(root) {
			if cmd.GroupID == group.ID {
				rows = append(rows, []string{link(cmd.CommandPath()), prose(cmd.Short)})
			}
		}
		p.table(rows, strings.TrimSuffix(group.Title, ":"), "")
	}

	deploy, _, _ := root.Find([]string{"deploy"})
	shared := [][]string{flagRow(root.PersistentFlags().Lookup("json"))}
	for _, name := range sharedFlags {
		shared = append(shared, flagRow(deploy.Flags().Lookup(name)))
	}
	p.add("## Shared flags")
	p.add("Every command takes `--json` and `--help`. The others are named where they apply.")
	p.table(shared, "Flag", "Meaning", "Default")

	for _, cmd := range shown(root) {
		p.command(cmd, "##", deploy.Flags())
	}
	return p.String()
}

func shown(parent *cobra.Command) []*cobra.Command {
	return slices.DeleteFunc(slices.Clone(parent.Commands()), func(cmd *cobra.Command) bool { return !cmd.IsAvailableCommand() })
}

func (p *page) command(cmd *cobra.Command, level string, usual *pflag.FlagSet) {
	p.add("%s %s", level, cmd.CommandPath())
	if cmd.Name() == "completion" { // Its pages are cobra's own.
		p.add("Prints a completion script for `bash`, `zsh`, `fish` or `powershell`. `ghosty completion bash --help` says where to put it.")
		return
	}
	p.add("%s", prose(cmp.Or(cmd.Long, cmd.Short+".")))

	usage := code(cmd.Parent().CommandPath() + " " + cmd.Use)
	var rows [][]string
	var shared []string
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		switch {
		case flag.Hidden:
		case slices.Contains(sharedFlags, flag.Name) && flag.Usage == usual.Lookup(flag.Name).Usage:
			shared = append(shared, code("--"+flag.Name))
		default:
			rows = append(rows, flagRow(flag))
		}
	})
	if len(shared) > 0 {
		usage += ", with " + strings.Join(shared, ", ")
	}
	if len(cmd.Aliases) > 0 {
		usage += ". Also spelt " + code(strings.Join(cmd.Aliases, "`, `"))
	}
	if cmd.Runnable() {
		p.add("Usage: %s.", usage)
	}
	p.table(rows, "Flag", "Meaning", "Default")
	if cmd.Example != "" {
		p.add("```sh%s\n```", strings.ReplaceAll("\n"+cmd.Example, "\n  ", "\n"))
	}
	for _, child := range shown(cmd) {
		p.command(child, "###", usual)
	}
}

func flagRow(flag *pflag.Flag) []string {
	value, meaning := pflag.UnquoteUsage(flag)
	name := strings.TrimSpace("--" + flag.Name + " " + value)
	if flag.Shorthand != "" {
		name = "-" + flag.Shorthand + ", " + name
	}
	standard := ""
	if !slices.Contains([]string{"", "false", "0", "0s", "[]"}, flag.DefValue) {
		standard = code(flag.DefValue)
	}
	return []string{code(name), prose(meaning), standard}
}
