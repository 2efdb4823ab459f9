package profile

import (
	"net/url"
	"strings"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/client"
)

// ParseServer turns an address as a person types or pastes it into the one spelling that sign-ins and links hold:
// scheme and host, in lower case, without a default port. With no scheme it is https, or http for this computer.
func ParseServer(address string) (string, error) {
	address = strings.TrimSpace(address)
	if !strings.Contains(address, "://") {
		address = "//" + address
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.Hostname() == "" || parsed.Scheme != "" && parsed.Scheme != "http" && parsed.Scheme != "https" {
		return "", api.Errorf(api.CodeInvalidInput, "That is not a server's address.").
			Then("Use the address of your Ghosty console, such as https://apps.example.com.")
	}
	scheme, host := parsed.Scheme, strings.ToLower(parsed.Host)
	if scheme == "" {
		scheme = "https"
		if client.IsLoopback(parsed.Hostname()) {
			scheme = "http"
		}
	}
	defaultPort := map[string]string{"http": ":80", "https": ":443"}[scheme]
	return scheme + "://" + strings.TrimSuffix(host, defaultPort), nil
}
