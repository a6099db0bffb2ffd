package checkout

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// commitInMemory makes a revision of files, with a commit that has no parent and a fixed author and date.
func commitInMemory(objects *objects, files entries) (*Revision, error) {
	signature := object.Signature{Name: "gitopsim", When: time.Unix(0, 0).UTC()}
	commit := &object.Commit{Author: signature, Committer: signature, Message: "The working tree\n"}
	commit.TreeHash = addTree(objects, files, "", slices.Sorted(maps.Keys(files)))
	encoded := &plumbing.MemoryObject{}
	if err := commit.Encode(encoded); err != nil {
		return nil, err
	}
	return readRevision(objects, objects.add(encoded))
}

// addTree adds the tree of the given paths, which are sorted and start with prefix. Sorting
// whole paths gives git's order of entries, in which a folder's name ends with a slash.
func addTree(objects *objects, files entries, prefix string, paths []string) plumbing.Hash {
	var content []byte
	for len(paths) > 0 {
		name, _, isFolder := strings.Cut(paths[0][len(prefix):], "/")
		child, count := files[paths[0]], 1
		if isFolder {
			folder := prefix + name + "/"
			for count < len(paths) && strings.HasPrefix(paths[count], folder) {
				count++
			}
			child = entry{mode: filemode.Dir, hash: addTree(objects, files, folder, paths[:count])}
		}
		content = fmt.Appendf(content, "%o %s\x00%s", uint32(child.mode), name, child.hash[:])
		paths = paths[count:]
	}
	return objects.add(newObject(plumbing.TreeObject, content))
}
