package remote

import (
	"net/http"
	"strconv"
	"time"
)

const (
	maxRetries = 3
	// firstRetryWait doubles with each retry. It applies if the server does not say how long to wait.
	firstRetryWait = 250 * time.Millisecond
	// maxTotalRetryWait limits the sum of the waits for one request.
	maxTotalRetryWait = time.Minute
	// noRetry is the wait with which a policy ends the retries.
	noRetry time.Duration = -1
)

// retryPolicy decides whether one request is repeated.
type retryPolicy struct{ waited time.Duration }

// Retry returns how long to wait before the next attempt. It gives up at once if the server asks for a longer wait than
// the limit allows, because an earlier attempt would be refused too.
func (p *retryPolicy) Retry(attempt int, response *http.Response, err error) (time.Duration, error) {
	if err != nil || attempt >= maxRetries || !isTemporary(response.StatusCode) {
		return noRetry, nil
	}
	wait := max(retryAfter(response.Header), firstRetryWait<<attempt)
	if wait > maxTotalRetryWait-p.waited {
		return noRetry, nil
	}
	p.waited += wait
	return wait, nil
}

func isTemporary(status int) bool {
	switch status {
	case http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusInternalServerError,
		http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return true
	default:
		return false
	}
}

// retryAfter returns the wait that the header Retry-After asks for, or zero. A date is compared with the response's own
// Date, so the two machines' clocks need not agree.
func retryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	then, errThen := http.ParseTime(value)
	now, errNow := http.ParseTime(header.Get("Date"))
	if errThen != nil || errNow != nil {
		return 0
	}
	return then.Sub(now)
}
