package bridge

import "golang.org/x/sys/windows"

// systemLocale is the user's display language, which Windows does not put in the environment.
func systemLocale() string {
	languages, err := windows.GetUserPreferredUILanguages(windows.MUI_LANGUAGE_NAME)
	if err != nil || len(languages) == 0 {
		return ""
	}
	return languages[0]
}
