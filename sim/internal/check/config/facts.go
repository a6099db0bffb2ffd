package config

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/gitopsim/gitopsim/sim/internal/check/schemas"
)

const (
	// EveryEnvironment is the key in [Facts] of the file that is given as a plain path.
	EveryEnvironment = "*"
	// ClusterPrefix begins a key in [Facts] that names a destination cluster.
	ClusterPrefix = "cluster/"
)

// Facts has the paths of facts files. A key is an environment's name, for the cluster that its engine runs in, or
// [ClusterPrefix] and the name or address of a cluster that apps deploy to.
type Facts map[string]string

// UnmarshalYAML also takes a bare path.
func (f *Facts) UnmarshalYAML(decode func(any) error) error {
	var file string
	if decode(&file) == nil {
		*f = Facts{EveryEnvironment: file}
		return nil
	}
	return decode((*map[string]string)(f))
}

// Environments returns the keys that name an environment, in order.
func (f Facts) Environments() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f)), func(key string) bool { return key == EveryEnvironment || strings.HasPrefix(key, ClusterPrefix) })
}

// Relocate makes the paths of the facts and the schemas start at the repository's root, and not at the file's folder.
func (c *Config) Relocate(folder string) {
	for key, file := range c.Facts {
		c.Facts[key] = path.Join(folder, file)
	}
	for i, location := range c.Schemas {
		if !location.IsURL() {
			c.Schemas[i] = schemas.Location(path.Join(folder, string(location)))
		}
	}
}

// SchemaURLs returns the beginnings of the URLs that schemas are downloaded from.
func (c Config) SchemaURLs() (urls []string) {
	for _, location := range c.Schemas {
		if location.IsURL() {
			urls = append(urls, location.Prefix())
		}
	}
	return urls
}
