// Package kubeapi speaks the few verbs of the Kubernetes API that the runner needs, as JSON over HTTP.
//
// It stands in for client-go, whose initialisation every command and every sandbox would pay for.
package kubeapi

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"time"
)

const (
	accountFolder  = "/var/run/secrets/kubernetes.io/serviceaccount/"
	requestTimeout = 30 * time.Second
)

// Resource is a kind of object.
type Resource struct{ APIVersion, Kind, Plural string }

// The kinds in use.
var (
	Deployments     = Resource{"apps/v1", "Deployment", "deployments"}
	Services        = Resource{"v1", "Service", "services"}
	Pods            = Resource{"v1", "Pod", "pods"}
	Jobs            = Resource{"batch/v1", "Job", "jobs"}
	NetworkPolicies = Resource{"networking.k8s.io/v1", "NetworkPolicy", "networkpolicies"}
)

// Object is a manifest, or a part of one.
type Object = map[string]any

// Metadata is what the runner reads of any object.
type Metadata struct {
	Name, UID, ResourceVersion, DeletionTimestamp string
	Labels                                        map[string]string
}

// Error is the API server's refusal.
type Error struct {
	Code    int
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("Kubernetes answered %d: %s", e.Code, e.Message) }

// HasStatus reports whether an error is a refusal with that HTTP status.
func HasStatus(err error, status int) bool {
	refusal, ok := errors.AsType[*Error](err)
	return ok && refusal.Code == status
}

// Client works in one namespace.
type Client struct {
	address, namespace string
	http               *http.Client
}

// InCluster returns a client with the rights, and in the namespace, of the pod that this program runs in.
func InCluster() (*Client, error) {
	namespace, namespaceErr := os.ReadFile(accountFolder + "namespace")
	authority, authorityErr := os.ReadFile(accountFolder + "ca.crt")
	if err := cmp.Or(namespaceErr, authorityErr); err != nil {
		return nil, fmt.Errorf("find this pod's service account: %w", err)
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(authority)
	host := cmp.Or(os.Getenv("KUBERNETES_SERVICE_HOST"), "kubernetes.default.svc")
	return &Client{
		address:   "https://" + net.JoinHostPort(host, cmp.Or(os.Getenv("KUBERNETES_SERVICE_PORT"), "443")),
		namespace: strings.TrimSpace(string(namespace)),
		http: &http.Client{Transport: &http.Transport{
			TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true,
			// Without pings, a watch on an API server that has vanished would stay silent.
			HTTP2: &http.HTTP2Config{SendPingTimeout: 15 * time.Second},
		}},
	}, nil
}

// Close drops the client's connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// Get finds an object.
func (c *Client) Get(ctx context.Context, kind Resource, name string) (Metadata, error) {
	return c.call(ctx, http.MethodGet, c.path(kind)+"/"+name, nil)
}

// Create makes an object. If the name is taken, the status is 409.
func (c *Client) Create(ctx context.Context, kind Resource, metadata, spec Object) (Metadata, error) {
	return c.call(ctx, http.MethodPost, c.path(kind), manifest(kind, metadata, spec))
}

// Apply makes an object, or brings it in line with spec.
func (c *Client) Apply(ctx context.Context, kind Resource, name string, spec Object) error {
	_, err := c.call(ctx, http.MethodPatch, c.path(kind)+"/"+name+"?fieldManager=ghosty&force=true", manifest(kind, Object{"name": name}, spec))
	return err
}

// Delete removes an object and its pods. It spares a later object of the same name.
func (c *Client) Delete(ctx context.Context, kind Resource, object Metadata) error {
	options := Object{"propagationPolicy": "Background", "preconditions": Object{"uid": object.UID}}
	_, err := c.call(ctx, http.MethodDelete, c.path(kind)+"/"+object.Name, options)
	if HasStatus(err, http.StatusNotFound) || HasStatus(err, http.StatusConflict) {
		return nil
	}
	return err
}

func manifest(kind Resource, metadata, spec Object) Object {
	return Object{"apiVersion": kind.APIVersion, "kind": kind.Kind, "metadata": metadata, "spec": spec}
}

func (c *Client) path(kind Resource) string {
	root := "/api/"
	if strings.Contains(kind.APIVersion, "/") {
		root = "/apis/"
	}
	return root + kind.APIVersion + "/namespaces/" + c.namespace + "/" + kind.Plural
}

func (c *Client) call(ctx context.Context, method, path string, body Object) (Metadata, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	answer, err := c.open(ctx, method, path, body)
	if err != nil {
		return Metadata{}, err
	}
	defer answer.Close()
	var object struct{ Metadata Metadata }
	err = json.NewDecoder(answer).Decode(&object)
	return object.Metadata, err
}

func (c *Client) open(ctx context.Context, method, path string, body Object) (io.ReadCloser, error) {
	var encoded bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&encoded).Encode(body); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, c.address+path, &encoded)
	if err != nil {
		return nil, err
	}
	// The kubelet replaces the token while we run.
	token, err := os.ReadFile(accountFolder + "token")
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(string(token)))
	request.Header.Set("Content-Type", "application/json")
	if method == http.MethodPatch {
		request.Header.Set("Content-Type", "application/apply-patch+yaml")
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode/100 == 2 {
		return response.Body, nil
	}
	defer response.Body.Close()
	refusal := &Error{Code: response.StatusCode, Message: response.Status}
	json.NewDecoder(response.Body).Decode(refusal)
	return nil, refusal
}
