package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"

	"github.com/moby/sys/atomicwriter"
)

const (
	kubeconfigFile = "kubeconfig"
	endpointFile   = "endpoint.json"
)

// endpoint is the content of endpoint.json. The up command writes it, and the other commands read it to find
// the running cluster.
type endpoint struct {
	APIPort int    `json:"apiPort"`
	WebPort int    `json:"webPort"`
	Token   string `json:"token"`

	dir string
}

func readEndpoint(dir string) (endpoint, error) {
	e := endpoint{dir: dir}
	data, err := os.ReadFile(filepath.Join(dir, endpointFile))
	if err != nil || json.Unmarshal(data, &e) != nil {
		return e, e.notRunning()
	}
	return e, nil
}

func (e endpoint) write() error {
	data, err := json.Marshal(e)
	if err != nil {
		return err
	}
	return atomicwriter.WriteFile(filepath.Join(e.dir, endpointFile), data, 0o600)
}

func (e endpoint) notRunning() error {
	return fmt.Errorf("no cluster is running in %s; start one with 'gitopsim up', or give a running cluster's state folder with --dir or GITOPSIM_DIR", e.dir)
}

func (e endpoint) webURL() string { return "http://" + loopback(e.WebPort) }

func loopback(port int) string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(port)) }

// apiError is an error response from the running cluster.
type apiError struct {
	status  int
	Message string `json:"error"`
}

func (r apiError) Error() string { return r.Message }

func (r apiError) HTTPStatus() int { return r.status }

// call sends a JSON request to the cluster that is running in dir, and decodes the response.
func call(ctx context.Context, dir, method, path string, request, result any) error {
	e, err := readEndpoint(dir)
	if err != nil {
		return err
	}
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	r, err := http.NewRequestWithContext(ctx, method, e.webURL()+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	r.Header.Set("Authorization", "Bearer "+e.Token)
	r.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		return e.notRunning()
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusOK {
		return json.NewDecoder(response.Body).Decode(result)
	}
	apiErr := apiError{status: response.StatusCode}
	if json.NewDecoder(response.Body).Decode(&apiErr) != nil || apiErr.status == http.StatusUnauthorized {
		return e.notRunning() // another program is listening on the port now
	}
	return apiErr
}
