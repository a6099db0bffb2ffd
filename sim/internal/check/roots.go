package check

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/gitopsim/gitopsim/sim/internal/check/checkout"
	"github.com/gitopsim/gitopsim/sim/internal/check/config"
	"github.com/gitopsim/gitopsim/sim/internal/check/discover"
)

// namedRoots returns the roots that a flag, or else the configuration, names.
func (p *Plan) namedRoots() (roots []discover.Source, err error) {
	for _, name := range p.options.Roots {
		root, err := p.namedRoot(p.checkout, name)
		if err != nil {
			return nil, fmt.Errorf("root %s: %w", name, err)
		}
		roots = append(roots, root)
	}
	if len(roots) > 0 {
		return roots, nil
	}
	for _, root := range p.config.Roots {
		if !p.head.files.Has(root.Path) {
			return nil, fmt.Errorf("%s: the root %s does not exist, or git ignores it", config.FileName, root.Path)
		}
	}
	return configuredRoots(p.config), nil
}

func configuredRoots(c config.Config) (roots []discover.Source) {
	for _, root := range c.Roots {
		roots = append(roots, discover.Source{Path: root.Path, Namespace: root.Namespace, ValueFiles: root.ValueFiles, Values: root.Values})
	}
	return roots
}

// namedRoot looks in the checked folder first, and then from the current one. What is
// not in the checkout, or is ignored there, is the same at the base and after the change.
func (p *Plan) namedRoot(c *checkout.Checkout, name string) (discover.Source, error) {
	nearby := filepath.Join(c.Folder, c.Scope, name)
	if filepath.IsAbs(name) {
		nearby = name
	}
	fromHere, _ := filepath.Abs(name) // an empty path is in no checkout
	for _, candidate := range []string{nearby, fromHere} {
		// Links are left to the renderer, which keeps them inside the checkout.
		if path, inside := c.Locate(candidate); inside && (p.head.files.Has(path) || p.base != nil && p.base.files.Has(path)) {
			return discover.Source{Path: path}, nil
		}
	}
	resolved, err := checkout.Resolve(name)
	if _, missing := os.Lstat(nearby); missing == nil {
		resolved, err = checkout.Resolve(nearby)
	}
	if err != nil {
		return discover.Source{}, err
	}
	path, inside := c.Locate(resolved)
	if inside && p.head.files.Has(path) {
		return discover.Source{Path: path}, nil
	}
	if _, seemsInside := c.Locate(nearby); seemsInside && !inside {
		if _, missing := os.Lstat(nearby); missing == nil {
			return discover.Source{}, fmt.Errorf("a link leads out of the checkout, to %s", resolved)
		}
	}
	root, folder, only := discover.Source{Path: "."}, resolved, ""
	if info, err := os.Stat(resolved); err == nil && !info.IsDir() {
		folder, only = filepath.Split(resolved)
		root.Path = only
	}
	outside, err := checkout.OpenPlain(folder, only)
	if err != nil {
		return discover.Source{}, err
	}
	root.Outside, root.URL = outside.WorkingTree(), p.origins.AddFolder(outside.WorkingTree())
	return root, nil
}
