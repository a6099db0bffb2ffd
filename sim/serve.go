package sim

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"

	"github.com/moby/sys/atomicwriter"
	"k8s.io/client-go/rest"

	"github.com/gitopsim/gitopsim/sim/internal/serve"
)

// RESTConfig returns a configuration for client-go. Unless [Cluster.Serve] has
// been called, it starts the API server on a free loopback port.
func (c *Cluster) RESTConfig() (*rest.Config, error) {
	c.serverMu.Lock()
	defer c.serverMu.Unlock()
	if c.server == nil {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		if err := c.serve(listener); err != nil {
			return nil, err
		}
	}
	return c.server.RESTConfig(), nil
}

// Serve starts serving the Kubernetes API on a loopback listener, and returns immediately. The cluster closes the
// listener.
func (c *Cluster) Serve(listener net.Listener) error {
	c.serverMu.Lock()
	defer c.serverMu.Unlock()
	if c.server != nil {
		return fmt.Errorf("the cluster is already served at %s", c.server.URL)
	}
	return c.serve(listener)
}

func (c *Cluster) serve(listener net.Listener) error {
	credential, err := c.credential()
	if err == nil {
		c.server, err = serve.Start(c.world, listener, credential)
	}
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	return nil
}

// credential returns the API server's certificate and token. They are kept in the state folder, so that a
// kubeconfig stays valid across restarts.
func (c *Cluster) credential() (credential serve.Credential, err error) {
	if c.options.Dir == "" {
		return serve.NewCredential()
	}
	path := filepath.Join(c.options.Dir, credentialFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if credential, err = serve.NewCredential(); err != nil {
			return credential, err
		}
		if data, err = json.Marshal(credential); err != nil {
			return credential, err
		}
		return credential, atomicwriter.WriteFile(path, data, 0o600)
	}
	if err == nil && (json.Unmarshal(data, &credential) != nil || credential.Token == "") {
		err = fmt.Errorf("%s is damaged; delete it, and a new credential will be made", path)
	}
	return credential, err
}

// WriteKubeconfig atomically writes a kubeconfig that only its owner can read, and rewrites it whenever a spoke
// adds a context. It starts the API server as [Cluster.RESTConfig] does.
func (c *Cluster) WriteKubeconfig(path string) error {
	if _, err := c.RESTConfig(); err != nil {
		return err
	}
	write := func() error {
		data, err := c.server.Kubeconfig()
		if err != nil {
			return err
		}
		return atomicwriter.WriteFile(path, data, 0o600)
	}
	return c.world.Do(func() error {
		c.world.OnClustersChanged(func() {
			// With KUBECONFIG set, other tools add their clusters to this file.
			err := checkOwnFile(path, serve.IsKubeconfig)
			if err == nil {
				err = write()
			}
			if err != nil {
				c.options.warn("updating the kubeconfig: " + err.Error())
			}
		})
		return write()
	})
}
