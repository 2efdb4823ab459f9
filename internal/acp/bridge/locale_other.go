//go:build !windows

package bridge

// systemLocale has nothing to add to the environment here.
func systemLocale() string {
	return ""
}
