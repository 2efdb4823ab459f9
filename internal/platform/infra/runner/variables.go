package runner

import (
	"maps"
	"slices"
)

// Variables spells variables as a Spec's Env has them, in the order of their names.
func Variables(values map[string]string) []string {
	env := make([]string, 0, len(values))
	for _, name := range slices.Sorted(maps.Keys(values)) {
		env = append(env, name+"="+values[name])
	}
	return env
}
