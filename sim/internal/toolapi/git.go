package toolapi

import (
	"errors"
	"fmt"
	"io"

	"github.com/gitopsim/gitopsim/sim/internal/repos"
	"github.com/gitopsim/gitopsim/sim/internal/scenario"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

// Repositories returns the names of the hosted repositories. A name is a URL
// without its scheme, user, port or ".git": "git.example.com/team/app".
func (c API) Repositories() []string { return c.world.Repos.HostedNames() }

// ServeGit answers one request of git's smart HTTP protocol for a hosted repository. The service is
// "git-upload-pack" or "git-receive-pack". If request is nil, ServeGit writes that service's list of refs.
//
// A push may create the repository, and refreshes the apps that follow it. A fetch from an unknown repository
// returns [world.ErrNotFound].
func (c API) ServeGit(response io.Writer, repository, service string, request io.Reader) (err error) {
	switch {
	case request == nil:
		err = c.world.Repos.AdvertiseRefs(response, repository, service)
	case service == repos.UploadPack:
		err = c.world.Repos.ServeUploadPack(response, repository, io.LimitReader(request, repos.MaxPushBytes))
	case service == repos.ReceivePack:
		err = c.push(response, repository, request)
	default:
		err = fmt.Errorf("unknown git service %q", service)
	}
	if errors.Is(err, repos.ErrNoRepository) {
		return fmt.Errorf("%w: %w", world.ErrNotFound, err)
	}
	return err
}

func (c API) push(response io.Writer, repository string, request io.Reader) error {
	push, err := c.world.Repos.ReadPush(repository, request)
	if err != nil {
		return err
	}
	var webhookErr error
	err = c.world.Loop.Do(func() {
		updates := c.world.Repos.ApplyPush(push)
		scenario.RecordPush(c.world, updates)
		webhookErr = c.world.RecordRefUpdates(updates, c.world.PushWebhookEnabled())
	})
	if webhookErr != nil {
		c.warn("refreshing after a push: " + webhookErr.Error())
	}
	if err != nil {
		push.Fail(err)
	}
	return push.WriteReport(response)
}
