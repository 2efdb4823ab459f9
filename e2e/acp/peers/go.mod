// A module of its own keeps this test peer out of the product's requirements.
module peers

go 1.26.0

tool github.com/coder/acp-go-sdk/example/agent

require github.com/coder/acp-go-sdk v0.20.0 // indirect
