package main

import (
	"errors"
	"net"
	"os"
	"strconv"
	"time"
)

// Both peers keep as many idle connections to the app as Ghosty does, and write no access log.
const (
	caddyfile = `{
	admin off
	auto_https off
	default_bind 127.0.0.1
}
(pool) {
	transport http {
		keepalive_idle_conns_per_host 256
	}
}
:$proxy {
	reverse_proxy 127.0.0.1:$app {
		import pool
	}
}
:$auth {
	forward_auth 127.0.0.1:$app {
		uri /auth
		copy_headers X-User
		import pool
	}
	reverse_proxy 127.0.0.1:$app {
		import pool
	}
}
:$files {
	root site
	file_server
}
`
	traefikSettings = `
global: {checkNewVersion: false, sendAnonymousUsage: false}
entryPoints: {web: {address: "127.0.0.1:$traefik", transport: {lifeCycle: {graceTimeOut: 1s}}}}
serversTransport: {maxIdleConnsPerHost: 256}
providers: {file: {filename: routes.yml}}
`
	traefikRoutes = `
http:
  routers: {app: {rule: 'PathPrefix("/")', service: app}}
  services: {app: {loadBalancer: {servers: [{url: "http://127.0.0.1:$app"}]}}}
`
)

// startPeers runs the same app outside Ghosty, with Caddy and Traefik in front of it.
func (s *stage) startPeers() ([]target, error) {
	ports, err := freePorts("app", "proxy", "auth", "files", "traefik")
	if err != nil {
		return nil, err
	}
	fill := func(text string) string { return os.Expand(text, func(name string) string { return ports[name] }) }
	err = s.write(map[string]string{"Caddyfile": fill(caddyfile), "traefik.yml": fill(traefikSettings), "routes.yml": fill(traefikRoutes)})
	if err != nil {
		return nil, err
	}
	app := s.command(".", s.path("bin/app"))
	app.Env = append(app.Env, fill("PORT=$app"))
	caddyServer, traefikServer := s.command(".", "caddy", "run"), s.command(".", "traefik", "--configFile=traefik.yml")
	if err := errors.Join(s.serve(app), s.serve(caddyServer), s.serve(traefikServer)); err != nil {
		return nil, err
	}

	targets := []target{
		{name: caddyAuth, server: caddyServer, url: fill("http://127.0.0.1:$auth/")},
		{name: caddyProxy, server: caddyServer, url: fill("http://127.0.0.1:$proxy/")},
		{name: traefik, server: traefikServer, url: fill("http://127.0.0.1:$traefik/")},
		{name: caddySmall, server: caddyServer, url: fill("http://127.0.0.1:$files/small.css")},
		{name: caddyLarge, server: caddyServer, url: fill("http://127.0.0.1:$files/large.js")},
		{name: direct, server: app, url: fill("http://127.0.0.1:$app/")},
	}
	browser, deadline := newBrowser(), time.Now().Add(30*time.Second)
	for _, t := range targets {
		for _, err := open(browser, t.url); err != nil; _, err = open(browser, t.url) {
			if time.Now().After(deadline) {
				return nil, err
			}
			time.Sleep(100 * time.Millisecond)
		}
	}
	return targets, nil
}

func freePorts(names ...string) (map[string]string, error) {
	ports := map[string]string{}
	for _, name := range names {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		ports[name] = strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	}
	return ports, nil
}
