package toolchains

import (
	"encoding/pem"
	"os"
)

// NPMAuthorities returns the certificates in the server's npm cafile, or nil if it has none. Since a cafile takes the
// place of all others, the system's come too, for an app with a registry of its own. A key that shares a file with them is left out.
func NPMAuthorities() (certificates []byte) {
	cafile := npmSettings()["cafile"]
	if cafile == "" {
		return nil
	}
	for _, file := range []string{cafile, os.Getenv("NODE_EXTRA_CA_CERTS"), "/etc/ssl/certs/ca-certificates.crt", "/etc/ssl/cert.pem"} {
		rest, _ := os.ReadFile(file) // As npm does, go on without a file that cannot be read.
		for block, rest := pem.Decode(rest); block != nil; block, rest = pem.Decode(rest) {
			if block.Type == "CERTIFICATE" {
				certificates = append(certificates, pem.EncodeToMemory(block)...)
			}
		}
	}
	return certificates
}
