package checkout

import (
	"io"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
)

// database is the object database of the user's repository.
type database struct {
	reader  *objectReader
	fetcher *fetcher // nil unless the repository is a partial clone
	// commits lists the commits that can be reached from a ref.
	commits func() ([]plumbing.EncodedObject, error)
}

func newDatabase(r *repository, fetcher *fetcher) *database {
	d := &database{reader: &objectReader{git: r.git}, fetcher: fetcher}
	d.commits = sync.OnceValues(func() (commits []plumbing.EncodedObject, err error) {
		output, err := r.git.run("rev-list", "--all")
		for hash := range strings.FieldsSeq(output) {
			commits = append(commits, lazyCommit{reader: d.reader, hash: plumbing.NewHash(hash)})
		}
		return commits, err
	})
	return d
}

// read returns an object. Whoever asks for a commit goes on to read its files,
// so a partial clone fetches all that it lacks of them at that point.
func (d *database) read(kind plumbing.ObjectType, hash plumbing.Hash) (plumbing.EncodedObject, error) {
	object, err := d.reader.read(hash)
	if err == nil && d.fetcher != nil && kind == plumbing.CommitObject && object.Type() == kind {
		err = d.fetcher.fetchFilesOf(hash)
	}
	return object, err
}

// lazyCommit is a commit that is read only if more than its hash is needed.
type lazyCommit struct {
	reader *objectReader
	hash   plumbing.Hash
}

func (c lazyCommit) Hash() plumbing.Hash           { return c.hash }
func (lazyCommit) Type() plumbing.ObjectType       { return plumbing.CommitObject }
func (lazyCommit) SetType(plumbing.ObjectType)     {}
func (lazyCommit) SetSize(int64)                   {}
func (lazyCommit) Writer() (io.WriteCloser, error) { return nil, errReadOnly }

func (c lazyCommit) Size() int64 {
	object, err := c.reader.read(c.hash)
	if err != nil {
		return 0 // Reader returns the error
	}
	return object.Size()
}

func (c lazyCommit) Reader() (io.ReadCloser, error) {
	object, err := c.reader.read(c.hash)
	if err != nil {
		return nil, err
	}
	return object.Reader()
}
