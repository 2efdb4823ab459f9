package repos

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"

	"github.com/ghosty/ghosty/api"
)

// The services of git's smart protocol. Git's own upload-pack answers a fetch. A push never reaches its receive-pack:
// it is read here, so that it meets the same lock and limits as a deploy.
const (
	FetchService = "git-upload-pack"
	PushService  = "git-receive-pack"
)

// NotGit is the answer to a request that does not follow the protocol.
func NotGit() error {
	return api.Errorf(api.CodeInvalidInput, "This address is for git, and the request is not one of git's.").Then("Use `ghosty clone APP`.")
}

// Advertise answers a client's first request for a service.
func (s *Store) Advertise(ctx context.Context, appID, service, protocol string) ([]byte, error) {
	var answer bytes.Buffer // Writes to it cannot fail.
	lines := pktline.NewEncoder(&answer)
	lines.Encodef("# service=%s\n", service)
	lines.Flush()
	if service == FetchService {
		err := s.UploadPack(ctx, appID, protocol, nil, &answer)
		return answer.Bytes(), err
	} else if service != PushService {
		return nil, NotGit()
	}
	refs, err := output(s.repo(appID).command(ctx, "for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/tags"))
	capabilities := "\x00report-status delete-refs side-band-64k atomic ofs-delta"
	for ref := range strings.Lines(cmp.Or(refs, plumbing.ZeroHash.String()+" capabilities^{}")) {
		lines.Encodef("%s%s\n", strings.TrimSuffix(ref, "\n"), capabilities)
		capabilities = ""
	}
	lines.Flush()
	return answer.Bytes(), err
}

// UploadPack answers one request of a git fetch over HTTP, or the first contact if request is nil.
// Protocol is the client's Git-Protocol header.
func (s *Store) UploadPack(ctx context.Context, appID, protocol string, request io.Reader, answer io.Writer) error {
	args := []string{"-c", "transfer.hideRefs=" + previewRefs, "upload-pack", "--stateless-rpc"}
	if request == nil {
		args = append(args, "--advertise-refs")
	}
	cmd := s.repo(appID).command(ctx, append(args, ".")...)
	cmd.Env = append(cmd.Env, "GIT_PROTOCOL="+protocol)
	cmd.Stdin, cmd.Stdout = request, answer
	return run(cmd)
}

// PushRequest is what a git push asks for.
type PushRequest struct {
	Updates  []api.RefUpdate
	sideband bool
}

// ReadPushRequest reads the lines before the pack: "<old> <new> <ref>", the first with the client's capabilities after a NUL.
func ReadPushRequest(body io.Reader) (request PushRequest, err error) {
	lines := pktline.NewScanner(io.LimitReader(body, api.MaxInput))
	for lines.Scan() {
		if len(lines.Bytes()) == 0 {
			return request, nil
		}
		line, wanted, _ := strings.Cut(strings.TrimSuffix(string(lines.Bytes()), "\n"), "\x00")
		request.sideband = request.sideband || slices.Contains(strings.Fields(wanted), "side-band-64k")
		switch fields := strings.Split(line, " "); {
		case fields[0] == "shallow": // A shallow clone may push, as long as the repository has what it lacks.
		case len(fields) == 3:
			request.Updates = append(request.Updates, api.RefUpdate{Old: fields[0], New: fields[1], Ref: fields[2]})
		default:
			return PushRequest{}, NotGit()
		}
	}
	return PushRequest{}, NotGit()
}

// Report tells the client the outcome: a failure, or else a message, which may be empty.
func (r PushRequest) Report(w io.Writer, message string, failure *api.Error) {
	var report bytes.Buffer // Writes to it cannot fail.
	lines := pktline.NewEncoder(&report)
	lines.EncodeString("unpack ok\n")
	for _, update := range r.Updates {
		if failure == nil {
			lines.Encodef("ok %s\n", update.Ref)
		} else {
			lines.Encodef("ng %s %s\n", update.Ref, failure.Code)
			message = failure.Message + "\n" + failure.Next
		}
	}
	lines.Flush()
	if !r.sideband {
		report.WriteTo(w)
		return
	}
	bands := sideband.NewMuxer(sideband.Sideband, w)
	if message != "" {
		bands.WriteChannel(sideband.ProgressMessage, []byte(message+"\n"))
	}
	bands.Write(report.Bytes())
	pktline.NewEncoder(w).Flush()
}
