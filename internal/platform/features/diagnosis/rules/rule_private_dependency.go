package rules

import (
	"cmp"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/envvar"
)

var (
	_ = register(outside, untrustedCertificate)
	_ = register(outside, gitSignIn)
	_ = register(outside, registrySignIn)
)

// hostIn returns the host of the first address in the report, or a stand-in.
func (f *Facts) hostIn(otherwise string) string {
	const address pattern = `(?:https?://|ssh://|\bgit@)(?:[^/@\s]+@)?([\w.-]{1,100}(?::\d{1,5})?)`
	for _, line := range f.report {
		if host := address.capture(line); host != nil && !pattern(`^(docs\.npmjs\.com|yarnpkg\.com|go\.dev|golang\.org)$`).matches(host[0]) {
			return host[0]
		}
	}
	return otherwise
}

// untrustedCertificate is a registry or a repository whose certificate the build has no authority for.
func untrustedCertificate(f *Facts) *finding {
	const untrusted pattern = `SELF_SIGNED_CERT|UNABLE_TO_VERIFY_LEAF_SIGNATURE|UNABLE_TO_GET_ISSUER_CERT|CERT_HAS_EXPIRED|ERR_TLS_CERT_ALTNAME_INVALID|CERTIFICATE_VERIFY_FAILED|` +
		`self.signed certificate|unable to (verify the first|get local issuer) certificate|x509: certificate|SSL certificate problem|server certificate verification failed|server verification failed`
	if !f.building() {
		return nil
	}
	line, _ := f.report.find(untrusted)
	if line == "" && f.report.has(unknownToPip) { // pip reports this as a warning, and then as a package that does not exist.
		line, _ = report(f.Output).find(untrusted)
	}
	if line == "" {
		return nil
	}
	return found(api.VerdictInstallFailed, "The build does not trust the certificate of %s. The app's list of packages is not the cause.", f.hostIn("a server that it fetches from")).
		advise("If a company's own authority signed it, ask the server's administrator to name that authority's file in npm's cafile setting, or in SSL_CERT_FILE, GIT_SSL_CAINFO or PIP_CERT, and restart the server. Otherwise the certificate itself needs renewing.").
		advise("Then run `ghosty redeploy`. Do not turn the check off.").cite(api.Evidence{Text: line})
}

// gitSignIn is a dependency in a repository that git was not let into.
func gitSignIn(f *Facts) *finding {
	const refused pattern = `could not read (Username|Password)|Authentication failed for|Permission denied \(publickey|Host key verification failed|Repository not found|ssh: (command )?not found|cannot run ssh|` +
		`unable to access '\S+': The requested URL returned error: 40[13]`
	line, _ := f.report.find(refused)
	if line == "" || !f.building() {
		return nil
	}
	host := f.hostIn("HOST")
	d := found(api.VerdictInstallFailed, "Git could not sign in to %s, where one of the app's dependencies is kept. A build has none of your own keys.", host).cite(api.Evidence{Text: line})
	if f.given(envvar.GitCredentials, api.TargetBuild) {
		d.Explanation += " " + envvar.GitCredentials + " is set, so it lacks that host, or its token has expired or may not read the repository."
	}
	return d.fix("Ask the person for a token that can read the repository, and store https://USER:TOKEN@%s with `ghosty secrets set %s --target build`, or the set_secret tool and that target.", host, envvar.GitCredentials)
}

// registrySignIn is a package registry that wants a token, or another one.
func registrySignIn(f *Facts) *finding {
	const (
		npm    pattern = `^npm (error|ERR!) code (E401|E403|ENEEDAUTH)|ERR_PNPM_FETCH_40[13]|YN0041|^error .*(\b40[13]\b|authentication)|Failed to replace env in config`
		python pattern = `HTTP error 40[13] while getting|40[13] Client Error|^User for \S+:|401 Error, Credentials not correct`
	)
	if !f.building() {
		return nil
	}
	if line, _ := report(f.Output).find(python); line != "" && f.report.has(`^ERROR: |^EOFError`) {
		return found(api.VerdictInstallFailed, "The package index refused the build's sign-in.").
			fix("Store the index's address, as https://USER:TOKEN@HOST/simple, with `ghosty secrets set PIP_INDEX_URL --target build`.").cite(api.Evidence{Text: line})
	}
	line, _ := f.report.find(npm)
	if line == "" {
		return nil
	}
	d := found(api.VerdictInstallFailed, "The package registry refused the build's sign-in. A build has none of your own tokens, nor the server's.").cite(api.Evidence{Text: line})
	variable, host := "", ""
	for i, setting := range f.Code.lines(".npmrc") {
		if name := pattern(`^[^#;]*:_(?:authToken|auth|password)\s*=.*\$\{(\w{1,64})\??\}`).capture(setting); name != nil && variable == "" {
			variable = name[0]
			d.cite(api.Evidence{File: ".npmrc", Line: i + 1, Text: variable})
		}
		if address := pattern(`^[^#;]*registry\s*=\s*"?https?://([\w.:/-]{1,200}?)/?"?\s*$`).capture(setting); address != nil {
			host = address[0]
		}
	}
	if variable == "" {
		variable = "NPM_TOKEN"
		d.fix("Add the line //%s/:_authToken=${NPM_TOKEN} to the app's .npmrc, exactly so. Never write the token itself there.", cmp.Or(host, f.hostIn("HOST")))
	}
	switch secret, stored := f.secret(variable); {
	case f.given(variable, api.TargetBuild):
		return d.fix("%s is set, so it may have expired or lack the right to read that package. Have the person store a new one with `ghosty secrets set %[1]s`.", variable)
	case stored:
		return d.fix("%s", widen(secret, api.TargetBuild))
	}
	return d.fix("Ask the person for a token of that registry, and store it with `ghosty secrets set %s --target build`, or the set_secret tool and that target.", variable)
}
