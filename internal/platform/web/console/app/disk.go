package app

import (
	"math"
	"strconv"
	"strings"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/web/console/page"
)

func SetDiskAllowance(r *page.Request) error {
	gibibytes, err := strconv.ParseFloat(strings.TrimSpace(r.Field("gib")), 32)
	if err != nil {
		return api.Errorf(api.CodeInvalidInput, "That is not a number.").Then("Write it as in 20 or 0.5.")
	}
	in := api.SetDiskAllowanceInput{AppRef: r.AppRef(), Megabytes: int64(math.Round(gibibytes * 1024))}
	return page.Submit(r, api.SetDiskAllowance, in, "The allowance is changed. An app that was stopped for want of it starts again within a minute.")
}
