//go:build cluster

package e2e

import (
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ghosty/ghosty/client"
	"github.com/ghosty/ghosty/e2e/harness"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

// BenchmarkCluster times what a person waits for, with the template that `ghosty init` starts from.
func BenchmarkCluster(b *testing.B) {
	p := harness.Quickstart(b, "--sleep-after", "5s")
	dir := p.Owner.OK(b.TempDir(), "init", "notes").Get("dir").String()
	harness.Write(b, dir, harness.Files{"app.config.json": `{"name": "notes", "access": "public", "database": "sqlite"}`})
	url := p.Owner.OK(dir, "deploy").Get("url").String()
	source := harness.Read(b, dir, "server.js")

	b.Run("Edit", func(b *testing.B) {
		for round := 0; b.Loop(); round++ {
			harness.Write(b, dir, harness.Files{"server.js": fmt.Sprintln(source, "//", round)})
			p.Owner.OK(dir, "deploy")
			harness.Serves(b, url, "notes")
		}
	})
	b.Run("Query", func(b *testing.B) {
		for b.Loop() {
			p.Owner.OK(dir, "query", "SELECT count(*) FROM notes")
		}
	})
	b.Run("Wake", func(b *testing.B) {
		for b.Loop() {
			b.StopTimer()
			harness.Eventually(b, "the app to sleep", func() bool {
				time.Sleep(time.Second) // Asking takes processor time from the pod's removal.
				return len(objectsOf(b, dir, "pods")) == 0
			})
			b.StartTimer()
			harness.Serves(b, url, "notes")
		}
	})
}

// BenchmarkCrowd finds what each of many small apps costs, and how long they take to wake all at once.
func BenchmarkCrowd(b *testing.B) {
	const apps = 40
	p := harness.Quickstart(b)
	stored := func() (size float64) {
		harness.Check(b, p.SQL().QueryRow("SELECT pg_database_size(current_database())").Scan(&size))
		return size
	}
	before := stored()
	var urls []string
	for i := range apps {
		_, url := p.Owner.Deploy(fmt.Sprint("app", i), version(fmt.Sprint("v", i)))
		urls = append(urls, url)
	}
	for b.Loop() {
		b.StopTimer()
		p.Stop()
		p.Start()
		kubectl(b, "wait", "--for=delete", "pods", "--selector=ghosty/owner", "--timeout=2m")
		b.StartTimer()
		var visitors sync.WaitGroup
		for _, url := range urls {
			visitors.Go(func() {
				if status, _, err := harness.Fetch(client.HTTP(), url); status != http.StatusOK {
					b.Error(status, err)
				}
			})
		}
		visitors.Wait()
	}
	objects := kubectl(b, "get", "deployments,replicasets,pods,services,endpointslices", "--selector=ghosty/owner", "--show-managed-fields", "-o", "jsonpath={.items}")
	b.ReportMetric(float64(len(objects))/apps/1000, "API-KB/app")
	b.ReportMetric((stored()-before)/apps/1000, "store-KB/app")
	for _, process := range []string{"pod-init", "containerd-shim"} {
		b.ReportMetric(privateMemory(b, process)/1024, process+"-MiB")
	}
}

// privateMemory is the mean, in KiB, over the processes whose command line has a word.
func privateMemory(b *testing.B, word string) (mean float64) {
	found, err := exec.Command("pgrep", "--full", word).Output()
	harness.Check(b, err)
	pids := strings.Fields(string(found))
	for _, pid := range pids {
		var size float64
		_, rest, _ := strings.Cut(harness.Read(b, "/proc", pid+"/status"), "RssAnon:")
		_, err := fmt.Sscan(rest, &size)
		harness.Check(b, err)
		mean += size / float64(len(pids))
	}
	return mean
}

// BenchmarkRequests keeps 32 connections busy with requests to a small Node app.
func BenchmarkRequests(b *testing.B) {
	p := harness.Quickstart(b)
	_, url := p.Owner.Deploy("busy", harness.Files{"server.js": harness.NodeServer(`res.end('x'.repeat(1024))`)})
	before := processorTime(b, p.Pid())
	b.SetParallelism(16)
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			if _, body, err := harness.Fetch(client.HTTP(), url); len(body) != 1024 {
				b.Error(body, err)
			}
		}
	})
	b.ReportMetric(float64((processorTime(b, p.Pid())-before).Microseconds())/float64(b.N), "server-µs/op")
}

func processorTime(b *testing.B, pid int) time.Duration {
	var user, system time.Duration
	fields := strings.Fields(harness.Read(b, "/proc", fmt.Sprint(pid, "/stat")))
	_, err := fmt.Sscan(fields[13]+" "+fields[14], (*int64)(&user), (*int64)(&system))
	harness.Check(b, err)
	return (user + system) * time.Second / 100
}

// BenchmarkChangeReachesTheOtherServer times how long one server goes on answering as before, once the command that made
// a change through the other has returned.
func BenchmarkChangeReachesTheOtherServer(b *testing.B) {
	const email = "member@example.com"
	first, second, onSecond := pair(b)
	first.Join("demo", email, store.RoleMember)
	dir, url := first.Owner.Deploy("shared", harness.Files{"app.config.json": `{"name": "shared", "access": "invited"}`, "index.html": "page"})
	visitor := second.Visitor(email)
	until := func(want string) time.Duration {
		began := time.Now()
		harness.Eventually(b, want, func() bool {
			status, body, _ := harness.Fetch(visitor, onSecond(url))
			return strings.HasPrefix(fmt.Sprint(status, " ", body), want)
		})
		return time.Since(began)
	}
	var switched, revoked time.Duration
	for round := 0; b.Loop(); round++ {
		first.Owner.OK(dir, "viewers", "add", email)
		until("200")
		name := fmt.Sprint("v", round, ".")
		harness.Write(b, dir, version(name))
		harness.Write(b, dir, harness.Files{"app.config.json": `{"name": "shared", "access": "invited", "start": "node server.js"}`})
		first.Owner.OK(dir, "deploy")
		switched = max(switched, until("200 "+name))
		first.Owner.OK(dir, "viewers", "rm", email)
		revoked = max(revoked, until("404"))
	}
	b.ReportMetric(switched.Seconds()*1000, "slowest-switch-ms")
	b.ReportMetric(revoked.Seconds()*1000, "slowest-revocation-ms")
}
