package remote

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

const endpointFile = "endpoint.json"

// Endpoint is the content of endpoint.json. The up command writes it, and the other commands read it to find
// the running cluster.
type Endpoint struct {
	APIPort int    `json:"apiPort"`
	WebPort int    `json:"webPort"`
	Token   string `json:"token"`

	// Dir is the state folder.
	Dir string `json:"-"`
}

// ReadEndpoint returns the endpoint of a state folder. Its Dir is set even if there is an error.
func ReadEndpoint(dir string) (Endpoint, error) {
	e := Endpoint{Dir: dir}
	data, err := os.ReadFile(filepath.Join(dir, endpointFile))
	if err != nil || json.Unmarshal(data, &e) != nil {
		return e, e.NotRunning()
	}
	return e, nil
}

// Write saves the endpoint in its state folder.
func (e Endpoint) Write() error {
	data, err := json.Marshal(e)
	if err != nil {
		return err
	}
	return atomicwriter.WriteFile(filepath.Join(e.Dir, endpointFile), data, 0o600)
}

// NotRunning returns the error that says that no cluster answers.
func (e Endpoint) NotRunning() error {
	return fmt.Errorf("no cluster is running in %s; start one with 'gitopsim up', or give a running cluster's state folder with --dir or GITOPSIM_DIR", e.Dir)
}

// WebURL is the address of the dashboard and its API.
func (e Endpoint) WebURL() string { return "http://" + Loopback(e.WebPort) }

// Loopback returns the address of a port on 127.0.0.1.
func Loopback(port int) string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(port)) }

// APIError is an error response from the running cluster.
type APIError struct {
	Status  int    `json:"-"`
	Message string `json:"error"`
}

func (r APIError) Error() string { return r.Message }

func (r APIError) HTTPStatus() int { return r.Status }

// Call sends a JSON request to the cluster that is running in dir, and decodes the response.
func Call(ctx context.Context, dir, method, path string, request, result any) error {
	e, err := ReadEndpoint(dir)
	if err != nil {
		return err
	}
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	r, err := http.NewRequestWithContext(ctx, method, e.WebURL()+path, bytes.NewReader(body))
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
		return e.NotRunning()
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusOK {
		return json.NewDecoder(response.Body).Decode(result)
	}
	apiErr := APIError{Status: response.StatusCode}
	if json.NewDecoder(response.Body).Decode(&apiErr) != nil || apiErr.Status == http.StatusUnauthorized {
		return e.NotRunning() // another program is listening on the port now
	}
	return apiErr
}
