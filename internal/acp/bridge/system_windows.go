package bridge

import (
	"os"

	"golang.org/x/sys/windows"
)

// systemLocale is the user's display language, which Windows does not put in the environment.
func systemLocale() string {
	languages, err := windows.GetUserPreferredUILanguages(windows.MUI_LANGUAGE_NAME)
	if err != nil || len(languages) == 0 {
		return ""
	}
	return languages[0]
}

// Pollable returns input as it is: Windows cannot poll an inherited pipe.
func Pollable(input *os.File) (pollable *os.File, restore func()) {
	return input, func() {}
}
