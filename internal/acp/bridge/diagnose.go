package bridge

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"syscall"

	"github.com/ghosty/ghosty/internal/acp/resume"
	"github.com/ghosty/ghosty/internal/acp/wire"
)

// Windows has its own numbers for network errors.
const (
	windowsReset   = syscall.Errno(10054)
	windowsRefused = syscall.Errno(10061)
)

// mayBeWaking reports whether a failed handshake is what hosts give while they wake a sleeping machine.
func mayBeWaking(err error) bool {
	switch statusOf(err) {
	case http.StatusNotFound, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return !isOwnAnswer(err)
	default:
		return !is[*net.DNSError](err) && (isTimeout(err) || isHangUp(err))
	}
}

// isHangUp reports whether the other end took the connection and ended it without an answer.
func isHangUp(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE) || errors.Is(err, windowsReset)
}

func isRefused(err error) bool {
	return errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, windowsRefused)
}

func isTimeout(err error) bool {
	failure, ok := errors.AsType[net.Error](err)
	return ok && failure.Timeout()
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// diagnose names the cause of a failed handshake.
func diagnose(target endpoint, err error) error {
	err = withoutURL(err)
	status := statusOf(err)
	denied := status == http.StatusUnauthorized || status == http.StatusForbidden
	proxy, _ := proxyFor(target.url)
	switch {
	case is[*diagnostic](err):
		return err
	case denied && target.tokenLeftBehind:
		return credentialLeftBehind.with(target)
	case denied && target.fromSignIn:
		return badSignIn.with(target, err)
	case denied:
		return badCredential.with(target, err)
	case status == http.StatusNotFound, status == http.StatusMethodNotAllowed, status/100 == 2:
		return wrongPath.with(target, err)
	case isHangUp(err):
		return hungUp.with(target)
	case mayBeWaking(err):
		return neverWoke.with(target, err)
	case status != 0:
		return rejected.with(target, err)
	case is[*tls.CertificateVerificationError](err):
		return badCertificate.with(target.url.Host, err)
	case is[tls.RecordHeaderError](err), errors.Is(err, http.ErrSchemeMismatch):
		return noTLS.with(target.url.Host)
	case proxy != nil:
		return proxyFailed.with(target, proxy.Host, err)
	case is[*net.DNSError](err):
		return unknownHost.with(target.url.Hostname())
	case isRefused(err):
		return refused.with(target.url.Host)
	default:
		return unreachable.with(target, err)
	}
}

// diagnoseEnd names the cause of a link's end. lastWords is the error, if any, that the server addressed to nobody
// just before, which is how some refuse a connection.
func diagnoseEnd(err error, lastWords string) error {
	if goodbye, ok := errors.AsType[*wire.CloseError](err); ok {
		return closed.with(joinWords(fmt.Sprint(goodbye.Code), goodbye.Reason, lastWords))
	}
	switch {
	case is[*diagnostic](err):
		return err
	case errors.Is(err, wire.ErrTooLarge):
		return tooLargeToReceive.with()
	case errors.Is(err, resume.ErrExpired):
		return downTooLong.with()
	case errors.Is(err, wire.ErrSilent):
		return linkSilent.with()
	case statusOf(err) != 0:
		return closed.with(err)
	default:
		return linkLost.with(joinWords(lastWords, withoutURL(err).Error()))
	}
}

func joinWords(parts ...string) string {
	return strings.Join(strings.Fields(strings.Join(parts, " ")), " ")
}

// withoutURL drops the address that net/http puts in its errors, query and all.
func withoutURL(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	return err
}
