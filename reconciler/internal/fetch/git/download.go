package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"
	"github.com/go-git/go-git/v5/plumbing/storer"
	"github.com/go-git/go-git/v5/storage/filesystem"
	"github.com/gofrs/flock"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/limit"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/remote"
)

const (
	maxPackSize      = 1 << 30
	lockPollInterval = 20 * time.Millisecond
)

// downloadCommit returns the cached objects of a remote repository. It first downloads the commit if the cache lacks
// it.
//
// Every packfile in the cache is self-contained and is put in place by a rename. Readers therefore need no lock, and a
// commit that is in the cache has all its files.
func downloadCommit(endpoint remote.Endpoint, revision string) (storer.Storer, error) {
	server, err := newServer(endpoint)
	if err != nil {
		return nil, err
	}
	dir, err := endpoint.CachePath("git", "objects")
	if err != nil {
		return nil, err
	}
	open := func() (storer.Storer, bool) {
		objects := filesystem.NewStorage(osfs.New(dir), cache.NewObjectLRUDefault())
		_, err := findCommit(objects, revision)
		return objects, err == nil
	}
	if objects, cached := open(); cached {
		return objects, nil
	}
	if endpoint.Offline {
		return nil, endpoint.CheckHost("")
	}
	lock := flock.New(dir + ".lock")
	ctx, cancel := context.WithTimeout(context.Background(), 2*endpoint.Timeout)
	defer cancel()
	if _, err := lock.TryLockContext(ctx, lockPollInterval); err != nil {
		return nil, endpoint.UnreachableError(fmt.Errorf("waiting for another download of %s: %w", endpoint.Name, err))
	}
	defer lock.Close()
	objects, cached := open()
	if cached {
		return objects, nil
	}
	if err := server.withSession(func(ctx context.Context, conn session) error { return conn.fetchPack(ctx, revision, objects) }); err != nil {
		return nil, fmt.Errorf("failed to fetch %s: %w", revision, err)
	}
	return objects, nil
}

func (s session) fetchPack(ctx context.Context, revision string, into storer.Storer) error {
	capabilities := s.advertised.Capabilities
	for _, unsupported := range []capability.Capability{capability.MultiACK, capability.MultiACKDetailed, capability.ThinPack} {
		capabilities.Delete(unsupported)
	}
	request := packp.NewUploadPackRequestFromCapabilities(capabilities)
	var tip bool
	if request.Wants, tip = wants(s.advertised, revision); len(request.Wants) == 0 {
		return nil
	}
	if tip && capabilities.Supports(capability.Shallow) {
		request.Depth = packp.DepthCommits(1)
		if err := request.Capabilities.Set(capability.Shallow); err != nil {
			return err
		}
	}
	response, err := s.UploadPack(ctx, request)
	if err != nil {
		return err
	}
	var pack io.Reader = response
	if request.Capabilities.Supports(capability.Sideband64k) {
		pack = sideband.NewDemuxer(sideband.Sideband64k, pack)
	} else if request.Capabilities.Supports(capability.Sideband) {
		pack = sideband.NewDemuxer(sideband.Sideband, pack)
	}
	err = packfile.UpdateObjectStorage(into, limit.Reader(pack, maxPackSize, "the repository"))
	return errors.Join(err, response.Close())
}

// wants returns the objects to request. If a ref points to the commit, that is the only one and tip is true. Otherwise
// the commit can be anywhere in the history, so every branch and tag is requested.
func wants(advertised *packp.AdvRefs, revision string) (hashes []plumbing.Hash, tip bool) {
	commit := plumbing.NewHash(revision)
	if advertised.Head != nil && *advertised.Head == commit {
		return []plumbing.Hash{commit}, true
	}
	for name, hash := range advertised.References {
		if IsSHA(revision) && (hash == commit || advertised.Peeled[name] == commit) {
			return []plumbing.Hash{hash}, true
		}
		if ref := plumbing.ReferenceName(name); ref.IsBranch() || ref.IsTag() {
			hashes = append(hashes, hash)
		}
	}
	plumbing.HashesSort(hashes)
	return slices.Compact(hashes), false
}
