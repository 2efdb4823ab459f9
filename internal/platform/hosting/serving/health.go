package serving

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

const (
	// settle is how long an unexpected port must wait, in case it is a debugger's or a metrics port that opened first.
	settle = 500 * time.Millisecond
	// wrongAnswerGrace is how long an app may give a wrong answer. One that says 503, "not yet", has all its start time.
	wrongAnswerGrace = 4 * time.Second
	probeTimeout     = 20 * time.Second
)

// answer is the outcome of one health check.
type answer struct {
	port int
	// status is 0 if there was no HTTP answer.
	status  int
	healthy bool
}

// awaitHealthy finds the port that the app serves on, and returns as soon as it is healthy there or has exited.
func (i *Instance) awaitHealthy(parent context.Context, lastPort int, mustProbe bool) (int, error) {
	ctx, cancel := context.WithTimeout(parent, i.sites.StartTimeout)
	defer cancel()
	var last answer
	var firstOpen, firstWrong time.Time
	for {
		ports, _ := i.process.Ports(ctx) // It fails when the process has ended, which the wait below reports.
		if len(ports) > 0 && firstOpen.IsZero() {
			firstOpen = time.Now()
		}
		if expected := i.expectedPort(ports, lastPort); expected != 0 {
			if !mustProbe {
				return expected, nil
			}
			ports = []int{expected}
		} else if time.Since(firstOpen) < settle {
			ports = nil
		}

		if len(ports) > 0 {
			best := i.bestAnswer(ctx, ports)
			if best.healthy {
				return best.port, nil
			}
			if best.status != 0 || last.status == 0 {
				last = best
			}
			if best.status == 0 || best.status == http.StatusServiceUnavailable {
				firstWrong = time.Time{}
			} else if firstWrong.IsZero() {
				firstWrong = time.Now()
			} else if time.Since(firstWrong) > wrongAnswerGrace {
				return 0, i.unhealthy(last)
			}
		}

		select {
		case <-i.process.Done():
			return 0, i.exitFailure(store.StageStart)
		case <-ctx.Done():
			return 0, cmp.Or[error](parent.Err(), i.unhealthy(last))
		case <-time.After(i.pollDelay(last)):
		}
	}
}

func (i *Instance) expectedPort(ports []int, lastPort int) int {
	for _, port := range []int{i.process.Port(), lastPort} {
		if slices.Contains(ports, port) {
			return port
		}
	}
	return 0
}

// pollDelay adds at most a hundredth to a start, and spares an app that answers wrongly a flood of checks.
func (i *Instance) pollDelay(last answer) time.Duration {
	if last.status != 0 {
		return 500 * time.Millisecond
	}
	return min(max(time.Since(i.startedAt)/100, time.Millisecond), 100*time.Millisecond)
}

// bestAnswer prefers a healthy port, and among those the one that serves a page over one that says 404.
func (i *Instance) bestAnswer(ctx context.Context, ports []int) (best answer) {
	for _, port := range ports {
		next := i.probe(ctx, port)
		if next.healthy && next.status < http.StatusBadRequest {
			return next
		}
		if !best.healthy && (next.healthy || best.status == 0) {
			best = next
		}
	}
	return best
}

func (i *Instance) healthPath() string { return cmp.Or(i.version.Config().HealthCheck, "/") }

// probe asks as the edge would for a visitor who is not signed in.
func (i *Instance) probe(ctx context.Context, port int) answer {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	status, err := i.get(ctx, port)
	if err != nil {
		return answer{port: port}
	}
	if i.version.Config().HealthCheck != "" {
		return answer{port, status, status/100 == 2}
	}
	return answer{port, status, status < http.StatusInternalServerError}
}

func (i *Instance) get(ctx context.Context, port int) (status int, err error) {
	request, err := http.NewRequest(http.MethodGet, i.site.Route().URL+i.healthPath(), nil)
	if err != nil {
		return 0, err
	}
	request.Header = http.Header{
		"User-Agent": {"ghosty-health-check"}, "Accept": {"text/html,*/*"},
		"X-Forwarded-Proto": {request.URL.Scheme}, "X-Forwarded-Host": {request.Host}, "X-Forwarded-For": {"127.0.0.1"},
	}
	transport := &http.Transport{
		DisableKeepAlives: true, MaxResponseHeaderBytes: 1 << 20,
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) { return i.process.Dial(ctx, port) },
	}
	request.URL.Scheme = "http"
	response, err := transport.RoundTrip(request.WithContext(ctx))
	if err != nil {
		return 0, err
	}
	// Hanging up on a page half sent makes some servers log an error. The check need not wait for the rest.
	if response.ContentLength >= 0 {
		io.CopyN(io.Discard, response.Body, 1<<20)
	}
	response.Body.Close()
	return response.StatusCode, nil
}

func (i *Instance) unhealthy(last answer) error {
	failure := &store.Failure{Stage: store.StageHealth, HealthStatus: last.status, Refused: i.process.Refused()}
	switch {
	case last.port == 0:
		failure.Stage = store.StageListen
		failure.Cause = fmt.Sprintf("The app started, but opened no port within %v.", i.sites.StartTimeout)
		failure.Next = "Make it run a web server that listens on the port in the PORT variable, then deploy again."
	case last.status == 0:
		failure.Cause = fmt.Sprintf("The app opened port %d, but did not answer a plain HTTP request for %s there.", last.port, i.healthPath())
		failure.Next = "Make it answer that path over plain HTTP (Ghosty adds the HTTPS), then deploy again."
	default:
		failure.Cause = fmt.Sprintf("The app answered its health check, GET %s, with status %d.", i.healthPath(), last.status)
		failure.Next = "Make that path succeed for a visitor who is not signed in, or set healthCheck in app.config.json to one that does, then deploy again."
	}
	return failure
}
