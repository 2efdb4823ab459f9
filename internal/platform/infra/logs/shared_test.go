package logs

import (
	"fmt"
	"sync"
	"testing"

	"github.com/ghosty/ghosty/api"
)

func TestServersThatShareAFolderLoseNoLineAndSeeEachOthers(t *testing.T) {
	const each = 200
	dir, stream := t.TempDir(), Deploy("app", "one")
	var servers [2]*Store
	for i := range servers {
		var err error
		if servers[i], err = Open(dir, true, nil); err != nil {
			t.Fatal(err)
		}
		servers[i].limits.segmentSize = 2000
	}
	changed := servers[0].Changed(Deploy("app", "never-written-here"))

	var writers sync.WaitGroup
	for i, server := range servers {
		writers.Go(func() {
			log := server.Writer(stream)
			defer log.Close()
			for line := range each {
				fmt.Fprintln(log, i, line)
			}
		})
	}
	writers.Wait()
	<-changed

	page, err := servers[0].Read(t.Context(), stream, Query{Paging: api.Paging{Cursor: Start}})
	distinct := map[string]bool{}
	for _, line := range page.Lines {
		distinct[line] = true
	}
	if err != nil || len(page.Lines) != 2*each || len(distinct) != 2*each {
		t.Errorf("%d lines, %d distinct, %v", len(page.Lines), len(distinct), err)
	}
}
