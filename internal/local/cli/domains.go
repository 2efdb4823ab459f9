package cli

import (
	"github.com/spf13/cobra"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/terminal"
)

func domainsCommand(term *terminal.Terminal) *cobra.Command {
	showOne := func(domain api.Domain) {
		if domain.Next == "" {
			term.Printf("%s is verified, and serves the app.", domain.URL)
			return
		}
		term.Printf("%s waits for these DNS records:", domain.Domain)
		ShowRecords(term, domain.Records)
		advise(term, domain.Next)
	}
	showAll := func(all api.DomainList) {
		if len(all.Domains) == 0 {
			advise(term, "This app has no custom domain. `ghosty domains add DOMAIN` gives it one.")
		}
		for _, domain := range all.Domains {
			showOne(domain)
		}
	}
	return parent("domains", "Serve an app on a domain of your own",
		domainCommand(term, "add", "Add a domain, and show the DNS records that it needs", api.AddDomain, showOne),
		domainCommand(term, "verify", "Look for a domain's proof in DNS now", api.VerifyDomain, showOne),
		domainCommand(term, "rm", "Stop serving an app on a domain", api.RemoveDomain, showAll),
		command[api.DomainList]{
			Use: "list", Aliases: []string{"ls"}, Short: "List an app's custom domains", Example: "  ghosty domains list",
			Run: operation(api.ListDomains, &api.AppRef{}), Show: showAll,
		}.build(term),
	)
}

func domainCommand[Out any](term *terminal.Terminal, verb, short string, op api.Op[api.DomainRef, Out], show func(Out)) *cobra.Command {
	var in api.DomainRef
	return command[Out]{
		Use: verb + " DOMAIN", Short: short, Args: takes(1, 1), Example: "  ghosty domains " + verb + " shop.example.com",
		Run:  operation(op, &in, &in.Domain),
		Show: show,
	}.build(term)
}

// ShowRecords prints DNS records as a table.
func ShowRecords(term *terminal.Terminal, records []api.DNSRecord) {
	list(term, records, "", []string{"TYPE", "NAME", "VALUE"}, func(r api.DNSRecord) []string { return []string{r.Type, r.Name, r.Value} })
}
