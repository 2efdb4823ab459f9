package buildplan

// Auth.js refuses a host that it was not told to trust. Next.js hands it requests addressed to localhost, so there it
// needs the address too. It prefers AUTH_URL to NEXTAUTH_URL, so either in the app's own config outranks this.
var (
	_ = proxyRule{packages: []string{"next-auth"}, env: []string{"AUTH_TRUST_HOST=true", "NEXTAUTH_URL=" + ownURL}}.register()
	_ = proxyRule{packages: []string{"@auth/core", "@auth/sveltekit", "@auth/express", "@auth/solid-start", "@auth/qwik"}, env: []string{"AUTH_TRUST_HOST=true"}}.register()
	_ = proxyRule{packages: []string{"better-auth"}, env: []string{"BETTER_AUTH_URL=" + ownURL}}.register()
)
