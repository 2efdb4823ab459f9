package appconfig

import (
	"maps"
	"slices"
)

// SignatureScheme is how a webhook's sender signs its calls.
type SignatureScheme string

const (
	SchemeStripe   SignatureScheme = "stripe"
	SchemeGitHub   SignatureScheme = "github"
	SchemeSlack    SignatureScheme = "slack"
	SchemeStandard SignatureScheme = "standard"
)

// Webhook is the signature that calls to a public path must carry.
type Webhook struct {
	Scheme SignatureScheme `json:"scheme" jsonschema:"stripe, github, slack, or standard for Standard Webhooks."`
	Secret string          `json:"secret" jsonschema:"The variable of the app's secret that holds the signing key."`
}

// checkWebhooks also makes each path public and its secret required, so that neither can be forgotten.
func (p *parser) checkWebhooks(c *Config) {
	p.checkCount("webhooks", len(c.Webhooks))
	for _, path := range slices.Sorted(maps.Keys(c.Webhooks)) {
		key, webhook := "webhooks."+path, c.Webhooks[path]
		if p.checkPrefix(key, path); path == "/" {
			p.fail(key, `"/" in "webhooks" would cover the whole app.`, `Name a narrower path, such as "/webhooks/stripe".`)
		}
		p.report(key+".secret", CheckVariable(webhook.Secret))
		webhook.Scheme = choose(p, key+".scheme", webhook.Scheme, SchemeStripe, SchemeGitHub, SchemeSlack, SchemeStandard)
		c.Webhooks[path] = webhook
		if !slices.Contains(c.PublicPaths, path) {
			c.PublicPaths = append(c.PublicPaths, path)
		}
		if !slices.Contains(c.Secrets, webhook.Secret) {
			c.Secrets = append(c.Secrets, webhook.Secret)
		}
	}
}
