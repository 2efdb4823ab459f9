package api

import "time"

// CodeDomainNotVerified is the failure to find a custom domain's proof in DNS.
const CodeDomainNotVerified Code = "DOMAIN_NOT_VERIFIED"

// DNSRecord is a record to create at a DNS provider.
type DNSRecord struct {
	Type  string `json:"type"`
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Domain is an address of a team's own for an app.
type Domain struct {
	Domain   string      `json:"domain"`
	URL      string      `json:"url"`
	Verified bool        `json:"verified" jsonschema:"Whether DNS has proved that the domain is yours. Until then nothing is served on it."`
	StopsAt  time.Time   `json:"stops_at,omitzero" jsonschema:"Set while a verified domain's proof is missing from DNS: when it will stop being served."`
	Records  []DNSRecord `json:"records"`
	Next     string      `json:"next,omitempty"`
}

type DomainList struct {
	Domains []Domain `json:"domains"`
}

type DomainRef struct {
	AppRef
	Domain string `json:"domain" audit:"true" jsonschema:"A host name, such as shop.example.com."`
}

var (
	// AddDomain takes an admin, because whoever runs a domain's DNS can pose as the app to those who sign in there.
	AddDomain = define[DomainRef, Domain](Spec{
		Name: "add_domain", Summary: "Give an app a domain of your own, and get the DNS records that it needs.", Needs: Admin, Effect: Write,
	})
	VerifyDomain = define[DomainRef, Domain](Spec{
		Name: "verify_domain", Summary: "Look for a domain's proof in DNS now, and serve the app on it.", Needs: Collaborator, Effect: Write,
	})
	ListDomains = define[AppRef, DomainList](Spec{
		Name: "list_domains", Summary: "List an app's custom domains.", Needs: Collaborator, Effect: Read,
	})
	RemoveDomain = define[DomainRef, DomainList](Spec{
		Name: "remove_domain", Summary: "Stop serving an app on a custom domain.", Needs: AppOwner, Effect: Write,
	})
)
