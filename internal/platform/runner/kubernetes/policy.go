package kubernetes

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strconv"

	"github.com/ghosty/ghosty/internal/platform/runner"
	"github.com/ghosty/ghosty/internal/platform/runner/kubernetes/pod"
	"github.com/ghosty/ghosty/internal/platform/runner/sandbox"
)

const policyName = "ghosty-apps"

// networkPolicy lets in only the servers, and lets out only to the internet, the cluster's DNS and the allowed ranges.
func networkPolicy(allowed []netip.Prefix) object {
	metadata, internal := sandbox.ClosedNetworks()
	destinations := []object{block("0.0.0.0/0", slices.Concat(metadata, internal))}
	for _, network := range allowed {
		if !network.Addr().Is4() {
			continue
		}
		// As in the sandbox, a range that merely contains a metadata service does not open it.
		inside := slices.DeleteFunc(slices.Clone(metadata), func(text string) bool {
			service := netip.MustParsePrefix(text)
			return !network.Overlaps(service) || service.Bits() <= network.Bits()
		})
		destinations = append(destinations, block(network.Masked().String(), inside))
	}
	return object{
		"podSelector": object{"matchExpressions": []object{{"key": platformLabel, "operator": "Exists"}}},
		"policyTypes": []string{"Ingress", "Egress"},
		"ingress": []object{{
			"from":  []object{{"podSelector": matching("app.kubernetes.io/name", "ghosty")}},
			"ports": []object{{"port": pod.ControlPort}},
		}},
		"egress": []object{{"to": destinations}, {
			"to":    []object{{"namespaceSelector": matching("kubernetes.io/metadata.name", "kube-system")}},
			"ports": []object{{"port": 53, "protocol": "UDP"}, {"port": 53, "protocol": "TCP"}},
		}},
	}
}

func block(network string, except []string) object {
	return object{"ipBlock": object{"cidr": network, "except": except}}
}

// ErrOpenNetwork is the failure of New on a cluster that accepts network policies and ignores them.
var ErrOpenNetwork = errors.New("this cluster does not enforce network policies, so any pod could open an app without signing in")

// provePolicy has one pod of ours call another, which the policy forbids.
func (r *Runner) provePolicy(ctx context.Context) error {
	const owner = "network-check"
	small := runner.Limits{MemoryMB: 64}
	target, err := r.Start(ctx, runner.Spec{Owner: owner, Command: "sleep 600", Limits: small})
	if err != nil {
		return fmt.Errorf("start a first pod: %w", err)
	}
	defer r.RemoveOwner(ctx, owner)
	defer target.Stop(0)
	replicas := target.(*workload).linked()
	if len(replicas) == 0 {
		return fmt.Errorf("run a first pod: status %d", target.Exit().Code)
	}
	exit, err := runner.Run(ctx, r, runner.Spec{Owner: owner, Task: []string{pod.KnockWord, replicas[0].address}, Limits: small})
	switch {
	case err != nil:
		return fmt.Errorf("run a second pod: %w", err)
	case exit.Code == 0:
		return ErrOpenNetwork
	case exit.Code != pod.ExitUnanswered:
		return errors.New("run a second pod: status " + strconv.Itoa(exit.Code))
	}
	return nil
}
