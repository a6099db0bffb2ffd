//go:build conformance

package conformance

import (
	"fmt"
	"hash/fnv"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/internal/realcluster"
	"github.com/gitopsim/gitopsim/store"
)

const token = "conformance"

// server is one side of the comparison.
type server struct {
	url    string
	client *http.Client
	// caCert is the real server's certificate.
	caCert []byte
	// last is the last successful response. A request can refer to it with $LAST, $RV, $UID and $CONTINUE.
	last map[string]any
}

// host gives the simulated server the wall clock, because the real server uses it too.
type host struct {
	mu        sync.Mutex
	store     *store.Store
	randCalls int
}

func (*host) Now() time.Time               { return time.Now() }
func (*host) TimeAt(*store.View) time.Time { return time.Now() }
func (*host) Unlocked(work func())         { work() }

func (h *host) Rand(purpose, subject string) uint64 {
	h.randCalls++
	sum := fnv.New64()
	fmt.Fprint(sum, purpose, subject, h.randCalls)
	return sum.Sum64()
}

func (h *host) Do(work func()) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	work()
	h.store.Seal()
	return h.store.Flush()
}

// startSimulated serves the API without controllers, because the real server runs without them too.
func startSimulated(t *testing.T) *server {
	h := &host{store: store.New()}
	api := apiserver.New(apiserver.Config{Store: h.store, Name: "simulated", Host: h})
	check(t, h.Do(func() { check(t, api.Bootstrap()) }))
	listener := httptest.NewServer(api.Handler(token))
	t.Cleanup(listener.Close)
	return &server{url: listener.URL, client: listener.Client()}
}

func startReal(t testing.TB, etcdFlags ...string) *server {
	started := realcluster.Start(t, token, etcdFlags...)
	return &server{url: started.URL, caCert: started.CACert, client: started.Client}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
