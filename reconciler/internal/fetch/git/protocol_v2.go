package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"
	"github.com/go-git/go-git/v5/plumbing/storer"
	githttp "github.com/go-git/go-git/v5/plumbing/transport/http"
	"golang.org/x/crypto/ssh"
)

// go-git speaks only version 0 of git's protocol. This file has the one exchange of version 2 that is needed: the
// fetch of a commit by its hash. The protocol is described in gitprotocol-v2(5).

var errNoProtocolV2 = errors.New("the server does not speak version 2 of git's protocol")

const (
	protocolV2 = "version=2"
	// The lengths below 4 mark packets without data.
	flushPacket     = "0000"
	delimiterPacket = "0001"
)

// fetchV2 downloads one commit, without its history if the server can leave that out.
func (s server) fetchV2(ctx context.Context, commit plumbing.Hash, into storer.Storer) error {
	if s.address.Protocol == "ssh" {
		return s.fetchV2OverSSH(ctx, commit, into)
	}
	return s.fetchV2OverHTTP(ctx, commit, into)
}

func (s server) fetchV2OverHTTP(ctx context.Context, commit plumbing.Hash, into storer.Storer) error {
	const discovery = "/info/refs?service=git-upload-pack"
	auth := s.httpAuth()
	send := func(method, url string, body io.Reader) (*http.Response, error) {
		request, err := http.NewRequestWithContext(ctx, method, url, body)
		if err != nil {
			return nil, err
		}
		request.Header.Set("User-Agent", "git/2.0 (gitopsim)")
		request.Header.Set("Git-Protocol", protocolV2)
		if body != nil {
			request.Header.Set("Content-Type", "application/x-git-upload-pack-request")
		}
		if auth != nil {
			auth.SetAuth(request)
		}
		response, err := s.Client().Do(request)
		if err != nil {
			return nil, err
		}
		return response, githttp.NewErr(response)
	}
	base := strings.TrimSuffix(s.URL, "/")
	advertisement, err := send(http.MethodGet, base+discovery, nil)
	if err != nil {
		return err
	}
	defer advertisement.Body.Close()
	request, err := newFetchRequest(advertisement.Body, commit)
	if err != nil {
		return err
	}
	// After a redirect the repository is at the new address. The login belongs to the old one's server.
	moved := *advertisement.Request.URL
	moved.RawQuery = ""
	if !sameServer(base, moved.String()) {
		auth = nil
	}
	response, err := send(http.MethodPost, strings.TrimSuffix(moved.String(), "/info/refs")+"/git-upload-pack", bytes.NewReader(request))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	return readFetchResponse(response.Body, into)
}

func (s server) fetchV2OverSSH(ctx context.Context, commit plumbing.Hash, into storer.Storer) error {
	client, err := s.dialSSH(ctx)
	if err != nil {
		return err
	}
	defer client.Close()
	command, err := client.NewSession()
	if err != nil {
		return err
	}
	if command.Setenv("GIT_PROTOCOL", protocolV2) != nil {
		return errNoProtocolV2
	}
	input, errInput := command.StdinPipe()
	output, errOutput := command.StdoutPipe()
	if err := errors.Join(errInput, errOutput); err != nil {
		return err
	}
	if err := command.Start("git-upload-pack '" + strings.ReplaceAll(s.address.Path, "'", `'\''`) + "'"); err != nil {
		return err
	}
	request, err := newFetchRequest(output, commit)
	if err != nil {
		return err
	}
	if _, err := input.Write(request); err != nil {
		return err
	}
	if err := input.Close(); err != nil {
		return err
	}
	return readFetchResponse(output, into)
}

// dialSSH connects to the server. The connection is closed when the context ends.
func (s server) dialSSH(ctx context.Context) (*ssh.Client, error) {
	if err := s.CheckHost(s.Host()); err != nil {
		return nil, err
	}
	auth, err := s.sshAuth()
	if err != nil {
		return nil, err
	}
	config, err := auth.ClientConfig()
	if err != nil {
		return nil, err
	}
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", s.sshAddress())
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = socket.Close() })
	connection, channels, requests, err := ssh.NewClientConn(socket, s.sshAddress(), config)
	if err != nil {
		return nil, err
	}
	return ssh.NewClient(connection, channels, requests), nil
}

// newFetchRequest reads a server's capabilities, and returns the request for a commit.
func newFetchRequest(advertisement io.Reader, commit plumbing.Hash) ([]byte, error) {
	line, err := readPacket(advertisement)
	// Over HTTP, a line with the name of the service and a flush packet may come first.
	for err == nil && (line == "" || strings.HasPrefix(line, "# service=")) {
		line, err = readPacket(advertisement)
	}
	if err == nil && line != "version 2" {
		return nil, errNoProtocolV2
	}
	arguments := []string{"want " + commit.String(), "ofs-delta", "no-progress"}
	for ; err == nil && line != ""; line, err = readPacket(advertisement) {
		if strings.HasPrefix(line, "fetch=") && strings.Contains(line, "shallow") {
			arguments = append(arguments, "deepen 1")
		}
	}
	request := append(appendPacket(nil, "command=fetch"), delimiterPacket...)
	for _, argument := range append(arguments, "done") {
		request = appendPacket(request, argument)
	}
	return append(request, flushPacket...), err
}

// readFetchResponse skips the sections before the packfile, and stores the packfile.
func readFetchResponse(response io.Reader, into storer.Storer) error {
	for {
		line, err := readPacket(response)
		if err != nil {
			return err
		}
		if line == "packfile" {
			return storePack(sideband.NewDemuxer(sideband.Sideband64k, response), into)
		}
	}
}

func appendPacket(to []byte, line string) []byte {
	return fmt.Appendf(to, "%04x%s\n", len(line)+len("0000\n"), line)
}

// readPacket returns the text of the next packet, which is "" for a flush or a delimiter. It returns an error that the
// server sends as an error.
func readPacket(from io.Reader) (string, error) {
	var header [4]byte
	if _, err := io.ReadFull(from, header[:]); err != nil {
		return "", err
	}
	length, err := strconv.ParseUint(string(header[:]), 16, 16)
	if err != nil {
		return "", pktline.ErrInvalidPktLen
	}
	data := make([]byte, max(int(length)-len(header), 0))
	if _, err := io.ReadFull(from, data); err != nil {
		return "", err
	}
	line := strings.TrimSuffix(string(data), "\n")
	if message, ok := strings.CutPrefix(line, "ERR "); ok {
		return "", errors.New(message)
	}
	return line, nil
}
