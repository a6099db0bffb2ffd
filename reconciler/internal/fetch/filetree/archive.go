package filetree

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"path"
	"strings"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/limit"
)

const maxUnpackedSize = 100 << 20

// FromArchive unpacks a tar file, which may be gzipped. If stripTopDir is set, the first element of each path is
// dropped, as a chart's archive needs.
func FromArchive(archive []byte, stripTopDir bool) (*Tree, error) {
	var from io.Reader = bytes.NewReader(archive)
	if unzipped, err := gzip.NewReader(bytes.NewReader(archive)); err == nil {
		from = unzipped
	}
	contents, err := unpack(tar.NewReader(limit.Reader(from, maxUnpackedSize, "the unpacked archive")), stripTopDir)
	if err != nil {
		return nil, &fetch.Error{Failure: fetch.InvalidArchive, Err: err}
	}
	files, err := FromFiles(contents)
	if err != nil {
		return nil, err
	}
	return files, files.Validate()
}

func unpack(archive *tar.Reader, stripTopDir bool) (map[string]Content, error) {
	contents := map[string]Content{}
	// The holes in a sparse file take no space in the stream, so the declared sizes are limited too.
	for remaining := int64(maxUnpackedSize); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return contents, nil
		} else if err != nil {
			return nil, err
		}
		if remaining -= header.Size; remaining < 0 {
			return nil, &limit.SizeError{What: "the unpacked archive", Size: maxUnpackedSize}
		}
		name := path.Clean(header.Name)
		if _, rest, nested := strings.Cut(name, "/"); stripTopDir && nested && !Escapes(name) {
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
