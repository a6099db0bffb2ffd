package tree

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/gitopsim/gitopsim/reconciler/internal/render/limit"
)

const maxUnpacked = 100 << 20

// FromArchive unpacks a tar file, compressed or not. A chart's archive has
// one folder at its top, which dropTop leaves out of the paths.
func FromArchive(archive []byte, dropTop bool) (*Tree, error) {
	var from io.Reader = bytes.NewReader(archive)
	if unzipped, err := gzip.NewReader(bytes.NewReader(archive)); err == nil {
		from = unzipped
	}
	contents, err := unpack(tar.NewReader(limit.Reader(from, maxUnpacked, "the unpacked archive")), dropTop)
	if err != nil {
		return nil, fmt.Errorf("error reading tar: %w", err)
	}
	files, err := FromFiles(contents)
	if err != nil {
		return nil, err
	}
	return files, files.Check()
}

func unpack(archive *tar.Reader, dropTop bool) (map[string]Content, error) {
	contents := map[string]Content{}
	// The holes of a sparse file take no room in the stream, so sizes are summed as well.
	for room := int64(maxUnpacked); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return contents, nil
		} else if err != nil {
			return nil, err
		}
		if room -= header.Size; room < 0 {
			return nil, &limit.SizeError{What: "the unpacked archive", Size: maxUnpacked}
		}
		name := path.Clean(header.Name)
		if _, rest, nested := strings.Cut(name, "/"); dropTop && nested && !Escapes(name) {
			name = rest
		}
		switch header.Typeflag {
		case tar.TypeSymlink:
			contents[name] = Content{Data: []byte(header.Linkname), Symlink: true}
		case tar.TypeReg:
			data, err := io.ReadAll(archive)
			if err != nil {
				return nil, err
			}
			contents[name] = Content{Data: data}
		}
	}
}
