package kubernetes

import (
	"cmp"
	"net/netip"
	"slices"
	"time"

	"github.com/ghosty/ghosty/internal/platform/infra/runner/kubernetes/pod"
	"github.com/ghosty/ghosty/internal/platform/infra/runner/sandbox"
	"github.com/ghosty/ghosty/internal/problem"
)

const policyName = "ghosty-apps"

// networkPolicy lets in only the servers, and lets out only to the internet, the cluster's DNS and the allowed ranges.
func networkPolicy(allowed []netip.Prefix, resolvers []netip.AddrPort) object {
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
	// A cluster's DNS is pods in kube-system, or else a cache on each node, which has the same address for every pod.
	nameServers := []object{{"namespaceSelector": matching("kubernetes.io/metadata.name", "kube-system")}}
	for _, resolver := range resolvers {
		if address := resolver.Addr(); address.Is4() && !address.IsLoopback() {
			nameServers = append(nameServers, block(address.String()+"/32", nil))
		}
	}
	return object{
		"podSelector": object{"matchExpressions": []object{{"key": platformLabel, "operator": "Exists"}}},
		"policyTypes": []string{"Ingress", "Egress"},
		"ingress": []object{{
			"from":  []object{{"podSelector": matching("app.kubernetes.io/name", "ghosty")}},
			"ports": []object{{"port": pod.ControlPort}},
		}},
		"egress": []object{{"to": destinations}, {
			"to":    nameServers,
			"ports": []object{{"port": 53, "protocol": "UDP"}, {"port": 53, "protocol": "TCP"}},
		}},
	}
}

func block(network string, except []string) object {
	return object{"ipBlock": object{"cidr": network, "except": except}}
}

// ErrOpenNetwork is the failure to start a pod that the cluster leaves open, in spite of the policy.
var ErrOpenNetwork = &problem.Problem{
	Cause: "The cluster does not enforce Ghosty's network policy, so any pod could open an app without signing in.",
	Next:  "Ask the server's administrator to check the cluster's network plugin, then run `ghosty redeploy`.",
}

// policyWait is how long the cluster has to apply the policy to a pod that runs.
const policyWait = 30 * time.Second

// checkIsolated must pass before a pod is given its command: some network plugins let a new pod run unguarded at first.
// It is told how long the pod took to link, which bounds how long an open port takes to answer.
func (w *workload) checkIsolated(address string, linking time.Duration) error {
	if w.runner.options.TrustNetwork {
		return nil
	}
	isolated, err := pod.Isolated(address, max(2*linking, 50*time.Millisecond))
	if err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if isolated {
		w.exposedSince = time.Time{}
		return nil
	}
	w.exposedSince = cmp.Or(w.exposedSince, time.Now())
	return ErrOpenNetwork
}

// exposedFor is how long the workload has waited for the policy to reach a pod.
func (w *workload) exposedFor() time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.exposedSince.IsZero() {
		return 0
	}
	return time.Since(w.exposedSince)
}
