package remote

import (
	"context"
	"slices"

	"github.com/ghosty/ghosty/api"
)

// Traffic returns the minutes in which an app had requests, newest first.
func (t *Target) Traffic(ctx context.Context, in api.TrafficInput) (api.Traffic, error) {
	traffic, err := On(ctx, t, api.GetTraffic, in)
	traffic.Minutes = slices.DeleteFunc(traffic.Minutes, func(minute api.TrafficMinute) bool { return minute.Requests == 0 })
	slices.Reverse(traffic.Minutes)
	return traffic, err
}
