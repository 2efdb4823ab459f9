package rules

import (
	"slices"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/appconfig"
)

var _ = register(certain, outOfMemory)

// outOfMemory is a process that the kernel killed, or whose runtime gave up first.
func outOfMemory(f *Facts) *finding {
	const gaveUp pattern = `^FATAL ERROR: .*JavaScript heap out of memory|^fatal error: (runtime: )?out of memory|^MemoryError\b|Array buffer allocation failed$`
	if f.Failure == nil {
		return nil
	}
	line, _ := f.report.find(gaveUp)
	// V8 follows its message with a long native trace.
	if i := slices.IndexFunc(f.Output, gaveUp.matches); i >= 0 && f.Failure.ExitCode > 128 {
		line = f.Output[i]
	}
	if !f.Failure.OutOfMemory && line == "" {
		return nil
	}

	d := found(api.VerdictOutOfMemory, "%s ran out of memory and was stopped.", f.subject())
	if f.Failure.OutOfMemory {
		d.Explanation = f.Failure.Cause
	}
	if f.building() {
		return d.fix(`Make the build need less, or raise "memoryMB" in app.config.json above what it has now. For Node, also raise --max-old-space-size in NODE_OPTIONS under "env".`).cite(f.quote(line))
	}
	if limit := f.Code.find("package.json", "--max-old-space-size"); limit.File != "" && !f.Failure.OutOfMemory {
		d.fix("Raise or remove --max-old-space-size in package.json: it holds Node below the app's own limit.").cite(limit)
	}
	return d.
		fix(`If it really needs more, set "memoryMB": %d in app.config.json. It is %d now.`, 2*f.config().MemoryMB, f.config().MemoryMB).
		fix("If its memory only ever grows, more will not last: look for a list or cache that is never emptied, or a whole file or table that is read at once.").
		cite(f.quote(line), f.Code.find(appconfig.FileName, `"memoryMB"`))
}
