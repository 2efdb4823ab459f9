package console

import "github.com/ghosty/ghosty/api"

func showDomains(v *visit) error {
	list, err := ask(v, api.ListDomains, v.appRef())
	if err != nil {
		return err
	}
	return v.render(domainsPage(v, list.Domains))
}

func (v *visit) domainRef() api.DomainRef {
	return api.DomainRef{AppRef: v.appRef(), Domain: v.field("domain")}
}

func addDomain(v *visit) error {
	return act(v, api.AddDomain, v.domainRef(), "The domain is added. It works once its DNS records exist.")
}

func verifyDomain(v *visit) error {
	return act(v, api.VerifyDomain, v.domainRef(), "The TXT record is there. The app answers on the domain as soon as the CNAME record is too.")
}

func removeDomain(v *visit) error {
	return act(v, api.RemoveDomain, v.domainRef(), "The domain is removed.")
}
