package checkout

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// FilteredFile is a new or modified file that git would pass through a clean filter, such as
// git-crypt. The filter is not run, so the working tree's revision has the file as it is in the
// index, or lacks it if it is new. After "git add" the file is read like any other.
type FilteredFile struct {
	Path string
	// Filter is the value of the file's filter attribute.
	Filter string
}

// filterResults says what becomes of the dirty files that have a clean filter.
type filterResults struct {
	// staged has the files whose filtered content is known.
	staged entries
	// unread has the filter's name for each of the other files.
	unread map[string]string
}

func (f filterResults) covers(name string) bool {
	_, staged := f.staged[name]
	return staged || f.unread[name] != ""
}

func (f filterResults) unreadFiles() (files []FilteredFile) {
	for _, name := range slices.Sorted(maps.Keys(f.unread)) {
		files = append(files, FilteredFile{Path: name, Filter: f.unread[name]})
	}
	return files
}

// applyFilters works out what the clean filters of dirty files would give, without running them.
func (s stager) applyFilters(dirty []string, index entries) (filterResults, error) {
	results := filterResults{staged: entries{}, unread: map[string]string{}}
	attributes, err := s.scratch.git.runOnPaths(dirty, "check-attr", "-z", "--stdin", "filter")
	if err != nil {
		return results, err
	}
	for record := range slices.Chunk(attributes, 3) { // path, attribute and value
		if name, filter := record[0], record[len(record)-1]; filter != "unspecified" {
			if err := s.applyFilter(name, filter, index[name], results); err != nil {
				return results, err
			}
		}
	}
	return results, s.keepUntouched(index, results)
}

func (s stager) applyFilter(name, filter string, indexed entry, results filterResults) error {
	// Git stages a file unfiltered if no program is configured for its filter.
	configured := s.repository.config.get("filter."+filter+".clean") != "" || s.repository.config.get("filter."+filter+".process") != ""
	if !configured && filter != "lfs" {
		return nil
	}
	if info, err := s.root.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return err
	}
	if filter == "lfs" {
		pointer, err := s.lfsPointer(name)
		if err != nil {
			return err
		}
		// A container without Git LFS may be given a checkout that was made with it.
		if blob := newObject(plumbing.BlobObject, pointer); configured || blob.Hash() == indexed.hash {
			staged := entry{mode: filemode.Regular, hash: s.objects.add(blob)}
			if indexed.mode == filemode.Executable {
				staged.mode = indexed.mode
			}
			results.staged[name] = staged
		}
		return nil
	}
	hash, err := hashFile(s.root, name)
	if hash == indexed.hash { // the file was checked out unfiltered, as in a locked git-crypt repository
		results.staged[name] = indexed
	} else {
		results.unread[name] = filter
	}
	return err
}

// lfsPointer returns what Git LFS commits in place of a file. An empty file and a pointer stay as they are.
func (s stager) lfsPointer(name string) ([]byte, error) {
	const version, maxPointerSize = "version https://git-lfs.github.com/spec/v1\n", 1024
	file, err := s.root.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, maxPointerSize))
	if err != nil || len(start) == 0 || len(start) < maxPointerSize && bytes.HasPrefix(start, []byte(version)) {
		return start, err
	}
	digest := sha256.New()
	size, err := io.Copy(digest, io.MultiReader(bytes.NewReader(start), file))
	return fmt.Appendf(nil, "%soid sha256:%x\nsize %d\n", version, digest.Sum(nil), size), err
}

// indexStat matches one entry of "git ls-files --debug -z": its path, its time in seconds and nanoseconds, and its size.
var indexStat = regexp.MustCompile(`([^\x00]+)\x00  ctime: .*\n  mtime: (\d+):(\d+)\n.*\n.*\n  size: (\d+)\t.*\n?`)

// keepUntouched moves to results.staged the unread files that have the time and size that the index recorded.
// Git calls such a file dirty if it was written in the same second as the index, or the checkout was copied.
func (s stager) keepUntouched(index entries, results filterResults) error {
	if len(results.unread) == 0 {
		return nil
	}
	output, err := s.scratch.git.run("ls-files", "--debug", "-z")
	for _, match := range indexStat.FindAllStringSubmatch(output, -1) {
		name := match[1]
		if results.unread[name] == "" {
			continue
		}
		var numbers [3]int64
		for i := range numbers {
			numbers[i], _ = strconv.ParseInt(match[i+2], 10, 64) // the pattern admits only digits
		}
		if info, err := s.root.Lstat(name); err == nil && info.ModTime().Equal(time.Unix(numbers[0], numbers[1])) && info.Size() == numbers[2] {
			results.staged[name] = index[name]
			delete(results.unread, name)
		}
	}
	return err
}
