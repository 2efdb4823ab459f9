package githttp

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"net/http"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/repos"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

// push is the handler of api.PushCode.
func (h *Handler) push(ctx context.Context, call *ops.Call, in api.PushInput) (out api.Pushed, err error) {
	push := repos.Push{Updates: in.Updates, Pack: in.Content}
	if h.options.Check != nil {
		push.Check = func(files fs.FS) error { return h.options.Check(ctx, call.App, files) }
	}
	push.Accept = func(commit string) (err error) {
		// Main has moved, so the deploy starts even if the pusher has gone.
		out.Message, err = h.options.Pushed(context.WithoutCancel(ctx), call.Caller, call.App.ID, commit)
		if failure := ops.Public(ctx, api.PushCode.Name, err); failure != nil {
			out.Message = "The code was saved, but its deploy did not start. " + failure.Message + "\n" + failure.Next
		}
		return nil
	}
	err = h.options.Repos.Push(ctx, call.App.ID, push)
	return out, err
}

func (h *Handler) advertisePush(r request, lines *pktline.Encoder) error {
	refs, err := h.options.Repos.Refs(r.Context(), r.appID)
	if err != nil {
		return err
	}
	if len(refs) == 0 {
		refs = []repos.Ref{{Name: "capabilities^{}", ID: plumbing.ZeroHash.String()}}
	}
	capabilities := "\x00report-status delete-refs side-band-64k atomic ofs-delta"
	for _, ref := range refs {
		lines.Encodef("%s %s%s\n", ref.ID, ref.Name, capabilities)
		capabilities = ""
	}
	return lines.Flush()
}

func (h *Handler) servePush(w http.ResponseWriter, r request) error {
	body, err := r.body()
	if err != nil {
		return err
	}
	updates, capabilities, err := readUpdates(body)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/x-"+pushService+"-result")
	if len(updates) == 0 {
		return nil // Git tries its password on an empty request before it sends a large one.
	}
	in := api.PushInput{AppRef: api.AppRef{AppID: r.appID}, Upload: api.Upload{Content: body}, Updates: updates}
	pushed, err := ops.Invoke(r.Context(), h.options.Registry, r.caller, api.PushCode, in)
	io.CopyN(io.Discard, body, api.MaxUpload) // Git reads no answer until it has sent everything.

	failure := ops.Public(r.Context(), api.PushCode.Name, err)
	var report bytes.Buffer // Writes to it cannot fail.
	lines := pktline.NewEncoder(&report)
	lines.EncodeString("unpack ok\n")
	for _, update := range updates {
		if failure == nil {
			lines.Encodef("ok %s\n", update.Ref)
		} else {
			lines.Encodef("ng %s %s\n", update.Ref, failure.Code)
			pushed.Message = failure.Message + "\n" + failure.Next
		}
	}
	lines.Flush()
	if !slices.Contains(capabilities, "side-band-64k") {
		report.WriteTo(w)
		return nil
	}
	bands := sideband.NewMuxer(sideband.Sideband, w)
	if pushed.Message != "" {
		bands.WriteChannel(sideband.ProgressMessage, []byte(pushed.Message+"\n"))
	}
	bands.Write(report.Bytes())
	pktline.NewEncoder(w).Flush()
	return nil
}

// readUpdates reads the lines before the pack: "<old> <new> <ref>", the first with the client's capabilities after a NUL.
func readUpdates(body io.Reader) (updates []api.RefUpdate, capabilities []string, err error) {
	lines := pktline.NewScanner(io.LimitReader(body, api.MaxInput))
	for lines.Scan() {
		if len(lines.Bytes()) == 0 {
			return updates, capabilities, nil
		}
		line, wanted, _ := strings.Cut(strings.TrimSuffix(string(lines.Bytes()), "\n"), "\x00")
		capabilities = append(capabilities, strings.Fields(wanted)...)
		switch fields := strings.Split(line, " "); {
		case fields[0] == "shallow": // A shallow clone may push, as long as the repository has what it lacks.
		case len(fields) == 3:
			updates = append(updates, api.RefUpdate{Old: fields[0], New: fields[1], Ref: fields[2]})
		default:
			return nil, nil, notGit()
		}
	}
	return nil, nil, notGit()
}
