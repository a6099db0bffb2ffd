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

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/remote"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/limit"
)

const (
	maxPackSize = 1 << 30
	lockPoll    = 20 * time.Millisecond
)

// fetched returns the cached objects of a remote repository, having downloaded a commit if they lacked it.
//
// Every pack in the cache is complete in itself and appears by a rename. So
// readers need no lock, and a commit that is there has all its files.
func fetched(endpoint remote.Endpoint, revision string) (storer.Storer, error) {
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
	if objects, has := open(); has {
		return objects, nil
	}
	if endpoint.Offline {
		return nil, endpoint.Permit("")
	}
	lock := flock.New(dir + ".lock")
	ctx, cancel := context.WithTimeout(context.Background(), 2*endpoint.Timeout)
	defer cancel()
	if _, err := lock.TryLockContext(ctx, lockPoll); err != nil {
		return nil, endpoint.Unreachable(fmt.Errorf("waiting for another download of %s: %w", endpoint.Name, err))
	}
	defer lock.Close()
	objects, has := open()
	if has {
		return objects, nil
	}
	if err := server.talk(func(ctx context.Context, with session) error { return with.fetch(ctx, revision, objects) }); err != nil {
		return nil, fmt.Errorf("failed to fetch %s: %w", revision, err)
	}
	return objects, nil
}

func (s session) fetch(ctx context.Context, revision string, into storer.Storer) error {
	abilities := s.offer.Capabilities
	for _, unwanted := range []capability.Capability{capability.MultiACK, capability.MultiACKDetailed, capability.ThinPack} {
		abilities.Delete(unwanted)
	}
	request := packp.NewUploadPackRequestFromCapabilities(abilities)
	var tip bool
	if request.Wants, tip = wants(s.offer, revision); len(request.Wants) == 0 {
		return nil
	}
	if tip && abilities.Supports(capability.Shallow) {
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

// wants asks for one commit if a ref is at it, and otherwise for every branch and tag.
func wants(offer *packp.AdvRefs, revision string) (hashes []plumbing.Hash, tip bool) {
	commit := plumbing.NewHash(revision)
	if offer.Head != nil && *offer.Head == commit {
		return []plumbing.Hash{commit}, true
	}
	for name, hash := range offer.References {
		if IsSHA(revision) && (hash == commit || offer.Peeled[name] == commit) {
			return []plumbing.Hash{hash}, true
		}
		if ref := plumbing.ReferenceName(name); ref.IsBranch() || ref.IsTag() {
			hashes = append(hashes, hash)
		}
	}
	plumbing.HashesSort(hashes)
	return slices.Compact(hashes), false
}
