package repocache

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/storer"
	"github.com/go-git/go-git/v5/storage/memory"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/source"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
	"github.com/gitopsim/gitopsim/store"
)

type fixedHost struct{}

func (fixedHost) Now() time.Time             { return time.Unix(1e9, 0) }
func (fixedHost) Rand(string, string) uint64 { return 1 }
func (fixedHost) Unlocked(work func())       { work() }

type oneRepository struct{ storer.Storer }

func (r oneRepository) Open(string) (storer.Storer, error) { return r.Storer, nil }

func TestACachedErrorReportsItsReads(t *testing.T) {
	repo := memory.NewStorage()
	root, err := filetree.Write(repo, map[string]filetree.Content{"a.json": {Data: []byte("{")}})
	encoded := repo.NewEncodedObject()
	err = errors.Join(err, (&object.Commit{TreeHash: root}).Encode(encoded))
	commit, storeErr := repo.SetEncodedObject(encoded)
	if err := errors.Join(err, storeErr); err != nil {
		t.Fatal(err)
	}
	cache := New(store.New(), fixedHost{}, source.New(source.Options{Repositories: oneRepository{repo}}))
	request := Request{MaxAge: time.Hour, Request: source.Request{
		Sources: []api.ApplicationSource{{RepoURL: "https://git.example.com/shop", Path: "."}}, Revisions: []string{commit.String()},
	}}
	for range failuresBeforePause + 1 {
		_, err = cache.Render("shop", request)
	}
	sourceErr, ok := errors.AsType[*source.Error](err)
	if !ok || !strings.Contains(err.Error(), "(cached)") {
		t.Fatalf("error is %v, want a cached one", err)
	}
	if len(sourceErr.Reads) != 1 || !slices.Equal(sourceErr.Reads[0].Files, []string{"a.json"}) {
		t.Errorf("reads are %+v, want a.json", sourceErr.Reads)
	}
}
