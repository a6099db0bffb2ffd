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

const credentialFile = "credential.json"

// RESTConfig returns a configuration for client-go. Unless [Cluster.Serve] has
// been called, it starts the API server on a free loopback port.
func (c *Cluster) RESTConfig() (*rest.Config, error) {
	c.serving.Lock()
	defer c.serving.Unlock()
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

// Serve starts the Kubernetes API on a loopback listener, which it takes over, and returns at once.
func (c *Cluster) Serve(listener net.Listener) error {
	c.serving.Lock()
	defer c.serving.Unlock()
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

// credential is kept in the state folder, so that a kubeconfig outlives a restart.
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

// WriteKubeconfig writes a kubeconfig atomically, for its owner's eyes only,
// and writes it again whenever a spoke adds a context. It serves the API as
// [Cluster.RESTConfig] does.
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
		c.world.OnCluster(func() {
			if err := write(); err != nil {
				c.options.warn("updating the kubeconfig: " + err.Error())
			}
		})
		return write()
	})
}
