package repos

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/revlist"
)

// The two services of git's smart protocol. go-git's own server cannot negotiate over stateless HTTP, so this
// package builds the services from go-git's lower-level packages.
const (
	UploadPack  = "git-upload-pack"
	ReceivePack = "git-receive-pack"
)

// ErrNoRepository means that no hosted repository has the requested name.
var ErrNoRepository = errors.New("no such repository")

func (s *Set) published(name string) (hostedRepo, error) {
	h := hostedAt(s.store.Published(), NormalizeURL(name))
	if !h.exists() {
		return h, fmt.Errorf("%w: %s; push to it to create it", ErrNoRepository, h.name)
	}
	return h, nil
}

// AdvertiseRefs writes the list of a repository's refs for a service. It does not need the world lock.
func (s *Set) AdvertiseRefs(out io.Writer, name, service string) error {
	if err := s.checkNotLocal(name); err != nil {
		return err
	}
	h, err := s.published(name)
	advertised := packp.NewAdvRefs()
	advertised.Prefix = [][]byte{[]byte("# service=" + service), pktline.Flush}
	switch {
	case service == ReceivePack:
		err = addCapabilities(advertised, capability.ReportStatus, capability.DeleteRefs, capability.OFSDelta, "no-thin")
	case service != UploadPack:
		return fmt.Errorf("unknown service %q: only git's smart protocol is served", service)
	case err == nil:
		err = errors.Join(addCapabilities(advertised, capability.MultiACKDetailed, capability.OFSDelta), h.advertiseHead(advertised))
	}
	if err != nil {
		return err
	}
	for key := range h.refs.All(h.name) {
		if key.Name == plumbing.HEAD.String() {
			continue
		}
		hash := h.hashOf(plumbing.ReferenceName(key.Name))
		advertised.References[key.Name] = hash
		if tag, err := object.GetTag(h, hash); err == nil && service == UploadPack {
			advertised.Peeled[key.Name] = tag.Target
		}
	}
	return advertised.Encode(out)
}

func addCapabilities(advertised *packp.AdvRefs, capabilities ...capability.Capability) (err error) {
	for _, c := range capabilities {
		err = errors.Join(err, advertised.Capabilities.Add(c))
	}
	return err
}

func (h hostedRepo) advertiseHead(advertised *packp.AdvRefs) error {
	head, err := h.Reference(plumbing.HEAD)
	if err != nil {
		return err
	}
	if hash := h.hashOf(head.Target()); !hash.IsZero() {
		advertised.Head = &hash
	}
	return advertised.AddReference(head)
}

// fetchRequest is one round of a fetch negotiation. Over HTTP, each round repeats the content of the earlier
// ones.
type fetchRequest struct {
	wants, common []plumbing.Hash
	done          bool
}

func (h hostedRepo) readFetch(in io.Reader) (request fetchRequest, err error) {
	lines := pktline.NewScanner(in)
	for lines.Scan() {
		words := append(strings.Fields(string(lines.Bytes())), "", "")
		hash := plumbing.NewHash(words[1])
		switch known := h.HasEncodedObject(hash) == nil; {
		case words[0] == "want" && known:
			request.wants = append(request.wants, hash)
		case words[0] == "have" && known:
			request.common = append(request.common, hash)
		case words[0] == "done":
			request.done = true
		case words[0] != "" && words[0] != "have":
			return request, fmt.Errorf("cannot serve %q", lines.Bytes())
		}
	}
	return request, lines.Err()
}

// ServeUploadPack answers one round of a fetch. It acknowledges the client's commits that the repository also
// has and, once the client sends "done", sends the missing objects. It does not need the world lock.
func (s *Set) ServeUploadPack(out io.Writer, name string, in io.Reader) error {
	h, err := s.published(name)
	if err != nil {
		return err
	}
	request, err := h.readFetch(in)
	if err != nil {
		return err
	}
	var answer []string
	for _, hash := range request.common {
		answer = append(answer, fmt.Sprintf("ACK %s common\n", hash))
	}
	if n := len(request.common); request.done && n > 0 {
		answer = append(answer, fmt.Sprintf("ACK %s\n", request.common[n-1]))
	} else {
		answer = append(answer, "NAK\n")
	}
	if err := pktline.NewEncoder(out).EncodeString(answer...); err != nil || !request.done {
		return err
	}
	missing, err := revlist.Objects(h, request.wants, request.common)
	if err != nil {
		return err
	}
	_, err = packfile.NewEncoder(out, h, false).Encode(missing, 0)
	return err
}
