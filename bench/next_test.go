package bench

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ghosty/ghosty/e2e/harness"
)

// nextApp is in TypeScript, so that each build checks its types.
func nextApp() kind {
	return kind{
		edited: "app/page.tsx",
		source: "export default function Page() { return <h1>MESSAGE</h1> }\n",
		others: harness.Files{
			"package.json": packageJSON(`"build": "next build", "start": "next start"`, `"next": "16.5.3"`, `"react": "19.3.1"`, `"react-dom": "19.3.1"`,
				`"typescript": "^5"`, `"@types/node": "^20"`, `"@types/react": "^19"`),
			"app/layout.tsx": "export default function Layout({ children }: { children: React.ReactNode }) { return <html><body>{children}</body></html> }\n",
			".gitignore":     "node_modules\n.next\n",
		},
	}
}

func BenchmarkNext(b *testing.B) {
	heading("Next.js 16")
	a := newApp(b, harness.NewComputer(b), nextApp())
	const quiet = "NEXT_TELEMETRY_DISABLED=1"
	build := func() { run(b, command(a.dir, "node_modules/.bin/next build", quiet)) }
	build() // It writes tsconfig.json.

	b.Run("Second", func(b *testing.B) {
		type cost struct {
			time time.Duration
			disk uint64
		}
		// Each round has a new server, whose store is empty.
		rounds := takeTurns(3, func() (costs [2]cost) {
			p := harness.Quickstart(b)
			defer p.Stop()
			for i := range costs {
				before := diskUsed(b, p.Data)
				a.computer = p.Owner
				a.rename()
				costs[i] = cost{a.timeEdit(a.deploy), diskUsed(b, p.Data) - before}
			}
			return costs
		})[0]
		took := func(i int) time.Duration { return medianOf(rounds, func(c [2]cost) time.Duration { return c[i].time }) }
		disk := func(i int) uint64 { return medianOf(rounds, func(c [2]cost) uint64 { return c[i].disk }) }
		milliseconds("A second app with the same lockfile", took(1)).beside(milliseconds("the first", took(0)))
		mebibytes("… its disk space", disk(1)).beside(mebibytes("the first", disk(0)))
	})

	b.Run("Edit", func(b *testing.B) {
		a.computer = harness.Quickstart(b).Owner
		a.rename()
		medians := race(9, a.editing("An edit"), contender{"`next build` and `next start` by hand", func() time.Duration {
			a.edit()
			return timed(build) + bareStart(b, a.dir, "node_modules/.bin/next start", quiet)
		}})
		medians[0].beside(medians[1])
	})
}

// diskUsed is what the apps in a data folder take. It counts a file with several names once.
func diskUsed(b *testing.B, dir string) uint64 {
	bytes, err := strconv.ParseUint(strings.Fields(run(b, command(dir, "du --summarize --block-size=1 apps")))[0], 10, 64)
	harness.Check(b, err)
	return bytes
}
