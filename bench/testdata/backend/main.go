// Command app is the backend of the edge benchmark. It does as little as an app can.
package main

import (
	"bytes"
	"log"
	"net/http"
	"os"
)

func main() {
	page := bytes.Repeat([]byte("x"), 1024)
	http.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain")
		w.Write(page)
	})
	// Caddy's forward_auth asks here who is signed in.
	http.HandleFunc("/auth", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-User", "member")
	})
	log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), nil))
}
