package api

import "time"

type TrafficInput struct {
	AppRef
	Preview string `json:"preview,omitempty" jsonschema:"Preview name. Default: the live app."`
	Minutes int    `json:"minutes,omitempty" jsonschema:"How far back to go. Default 60, at most 1440."`
}

// TrafficMinute is what an app did in one minute.
type TrafficMinute struct {
	Time     time.Time `json:"time"`
	Requests int       `json:"requests"`
	Errors   int       `json:"errors" jsonschema:"Answers with a status of 500 or more."`
	MedianMS float64   `json:"median_ms" jsonschema:"Time until the answer began, rounded up by at most a fifth."`
	P95MS    float64   `json:"p95_ms"`
	MemoryMB int       `json:"memory_mb" jsonschema:"Zero while the app sleeps."`
}

type Traffic struct {
	Minutes []TrafficMinute `json:"minutes" jsonschema:"One for every minute, oldest first. The last is still being counted."`
	P95MS   float64         `json:"p95_ms" jsonschema:"Of all those minutes' requests together."`
}

var GetTraffic = define[TrafficInput, Traffic](Spec{
	Name: "get_traffic", Summary: "Count an app's requests, errors, latency and memory by the minute.", Needs: Collaborator, Effect: Read, AppTokens: true,
})
