package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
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

	allowAnySHA1InWant capability.Capability = "allow-any-sha1-in-want"
)

// objectCache is the download cache of one repository.
//
// Every packfile in it is self-contained and is put in place by a rename. Readers therefore need no lock, and a commit
// that is in the cache has all its files.
type objectCache struct {
	// branchesDir has the objects of branches and tags. byHashDir has the commits that are on neither. They are kept
	// apart because an abbreviated hash cannot fetch such a commit, and so must not find it in the cache either.
	branchesDir, byHashDir string
}

func openObjects(dir string) storer.Storer {
	return filesystem.NewStorage(osfs.New(dir), cache.NewObjectLRUDefault())
}

// find returns the store that has a commit. If none has, it returns false and a store without the commit.
func (c objectCache) find(revision string) (storer.Storer, bool) {
	objects := openObjects(c.branchesDir)
	_, err := findCommit(objects, revision)
	if err != nil && IsSHA(revision) {
		objects = openObjects(c.byHashDir)
		_, err = findCommit(objects, revision)
	}
	return objects, err == nil
}

// downloadCommit returns the cached objects of a remote repository. It first downloads the commit if the cache lacks
// it. If the server does not have the commit, neither does the result.
func downloadCommit(endpoint remote.Endpoint, revision string) (storer.Storer, error) {
	server, err := newServer(endpoint)
	if err != nil {
		return nil, err
	}
	dir, err := endpoint.CachePath("git", "objects")
	if err != nil {
		return nil, err
	}
	cached := objectCache{branchesDir: dir, byHashDir: dir + "-by-hash"}
	objects, found := cached.find(revision)
	if !found {
		if endpoint.Offline {
			return nil, endpoint.CheckHost(endpoint.Host())
		}
		lock := flock.New(dir + ".lock")
		ctx, cancel := context.WithTimeout(context.Background(), 2*endpoint.Timeout)
		defer cancel()
		if _, err := lock.TryLockContext(ctx, lockPollInterval); err != nil {
			return nil, endpoint.UnreachableError(fmt.Errorf("waiting for another download of %s: %w", endpoint.Name, err))
		}
		defer lock.Close()
		objects, found = cached.find(revision)
	}
	if found {
		err = endpoint.CheckServer(func(e remote.Endpoint) error {
			return server.through(e).withSession(func(context.Context, session) error { return nil })
		})
	} else {
		err = endpoint.UseServer(func(e remote.Endpoint) error { return server.through(e).fetch(revision, cached) })
		objects, _ = cached.find(revision)
	}
	if err != nil {
		return nil, fmt.Errorf("failed to fetch %s: %w", revision, err)
	}
	return objects, nil
}

// fetch downloads a commit. Like Argo CD, it asks for the commit by its hash if no branch or tag has it.
func (s server) fetch(revision string, into objectCache) error {
	err := s.withSession(func(ctx context.Context, conn session) error {
		want := wantsFor(conn.advertised, revision)
		if want.onNoBranch {
			return conn.fetchPack(ctx, want, openObjects(into.byHashDir))
		}
		return conn.fetchPack(ctx, want, openObjects(into.branchesDir))
	})
	if _, found := into.find(revision); err != nil || found || !IsSHA(revision) {
		return err
	}
	return s.fetchByHash(plumbing.NewHash(revision), openObjects(into.byHashDir))
}

// fetchByHash asks for a commit that no ref points to. It is not an error if the server refuses.
//
// In version 2 of git's protocol a server sends any object that it has. In version 0 it must be configured to.
func (s server) fetchByHash(commit plumbing.Hash, into storer.Storer) error {
	// Servers word a refusal differently, but they all name the object.
	ignoreRefusal := func(err error) error {
		if err != nil && strings.Contains(err.Error(), commit.String()) {
			return nil
		}
		return err
	}
	var lacksV2 bool
	err := s.run(func(ctx context.Context) error {
		err := s.fetchV2(ctx, commit, into)
		if lacksV2 = errors.Is(err, errNoProtocolV2); lacksV2 {
			return nil
		}
		return ignoreRefusal(err)
	})
	if err != nil || !lacksV2 {
		return err
	}
	return s.withSession(func(ctx context.Context, conn session) error {
		if offered := conn.advertised.Capabilities; !offered.Supports(capability.AllowTipSHA1InWant) &&
			!offered.Supports(capability.AllowReachableSHA1InWant) && !offered.Supports(allowAnySHA1InWant) {
			return nil
		}
		return ignoreRefusal(conn.fetchPack(ctx, wants{hashes: []plumbing.Hash{commit}, shallow: true}, into))
	})
}

func (s session) fetchPack(ctx context.Context, want wants, into storer.Storer) error {
	if len(want.hashes) == 0 {
		return nil
	}
	request, err := newPackRequest(s.advertised.Capabilities, want)
	if err != nil {
		return err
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
	return errors.Join(storePack(pack, into), response.Close())
}

func storePack(pack io.Reader, into storer.Storer) error {
	return packfile.UpdateObjectStorage(into, limit.Reader(pack, maxPackSize, "the repository"))
}

func newPackRequest(offered *capability.List, want wants) (*packp.UploadPackRequest, error) {
	offered.Delete(capability.ThinPack)
	request := packp.NewUploadPackRequestFromCapabilities(offered)
	request.Wants = want.hashes
	var err error
	if want.shallow && offered.Supports(capability.Shallow) {
		request.Depth = packp.DepthCommits(1)
		err = request.Capabilities.Set(capability.Shallow)
	}
	// Azure DevOps refuses a client without multi_ack. The request lists no objects that the client has, so the
	// capability does not change the response. go-git hides whether a server offers it, and only go-git's own server
	// refuses it.
	if !strings.HasPrefix(strings.Join(offered.Get(capability.Agent), ""), "go-git/") {
		request.Capabilities.Delete(capability.MultiACK)
		err = errors.Join(err, request.Capabilities.Set(capability.MultiACKDetailed))
	}
	return request, err
}

// wants are the objects to request from a server.
type wants struct {
	hashes []plumbing.Hash
	// shallow leaves out the history of the commits.
	shallow bool
	// onNoBranch is set if the commit was found through a ref that is neither a branch nor a tag.
	onNoBranch bool
}

// wantsFor returns the objects to request for a commit. If a ref points to the commit, that is the only one. Otherwise
// the commit can be anywhere in the history, so every branch and tag is requested.
func wantsFor(advertised *packp.AdvRefs, revision string) wants {
	commit := plumbing.NewHash(revision)
	if advertised.Head != nil && *advertised.Head == commit {
		return wants{hashes: []plumbing.Hash{commit}, shallow: true}
	}
	var all, other []plumbing.Hash
	for name, hash := range advertised.References {
		matches := IsSHA(revision) && (hash == commit || advertised.Peeled[name] == commit)
		switch ref := plumbing.ReferenceName(name); {
		case (ref.IsBranch() || ref.IsTag()) && matches:
			return wants{hashes: []plumbing.Hash{hash}, shallow: true}
		case ref.IsBranch() || ref.IsTag():
			all = append(all, hash)
		case matches:
			other = []plumbing.Hash{hash}
		}
	}
	if other != nil {
		return wants{hashes: other, shallow: true, onNoBranch: true}
	}
	plumbing.HashesSort(all)
	return wants{hashes: slices.Compact(all)}
}
