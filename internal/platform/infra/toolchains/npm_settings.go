package toolchains

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// isSharedWithBuilds picks the npm settings that say where packages come from. Tokens and passwords are not among them.
func isSharedWithBuilds(key string) bool {
	return slices.Contains([]string{"registry", "proxy", "https-proxy", "noproxy", "nodedir", "cafile"}, key) ||
		strings.HasPrefix(key, "@") && strings.HasSuffix(key, ":registry")
}

// npmSettings reads the server's npm config, later sources winning, as npm does.
func npmSettings() map[string]string {
	home, _ := os.UserHomeDir()
	var lines []string
	for _, file := range []string{"/etc/npmrc", "/usr/etc/npmrc", "/usr/local/etc/npmrc", filepath.Join(home, ".npmrc")} {
		text, _ := os.ReadFile(file) // Most servers have none of them.
		lines = append(lines, strings.Split(string(text), "\n")...)
	}
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		if key, found := strings.CutPrefix(strings.ToLower(name), "npm_config_"); found {
			lines = append(lines, strings.ReplaceAll(key, "_", "-")+"="+value)
		}
	}
	settings := map[string]string{}
	for _, line := range lines {
		if key, value, found := strings.Cut(line, "="); found && isSharedWithBuilds(strings.TrimSpace(key)) {
			settings[strings.TrimSpace(key)] = strings.Trim(value, " \t\r\"'")
		}
	}
	return settings
}

var registryVariables = []string{"npm_config_registry", "pnpm_config_registry", "YARN_NPM_REGISTRY_SERVER"}

// SetsNPMRegistry reports whether a NAME=value of a toolchain's Env names the server's npm registry.
func SetsNPMRegistry(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return slices.Contains(registryVariables, name)
}

// npmEnv spells settings as the variables of npm and of its rivals.
func npmEnv(settings map[string]string) []string {
	env := []string{"npm_config_audit=false", "npm_config_fund=false", "npm_config_update_notifier=false"}
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		switch value := settings[key]; {
		case value == "", key == "cafile": // See NPMAuthorities.
		case key == "registry":
			for _, name := range registryVariables {
				env = append(env, name+"="+value)
			}
		case key == "nodedir":
			// Later versions of node-gyp read the second, since npm is dropping settings that are not its own.
			env = append(env, "npm_config_nodedir="+value, "npm_package_config_node_gyp_nodedir="+value)
		default:
			env = append(env, "npm_config_"+strings.Replace(key, "https-", "https_", 1)+"="+value)
		}
	}
	return env
}
