package source_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/storer"
	"github.com/go-git/go-git/v5/storage/memory"
	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/source"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
	"github.com/gitopsim/gitopsim/reconciler/internal/render"
)

const shopURL = "https://git.example.com/org/shop.git"

// files maps paths to contents. Content that begins with "-> " makes a symlink.
type files map[string]string

// localRepos holds in-memory repositories by URL.
type localRepos map[string]storer.Storer

func (h localRepos) Open(url string) (storer.Storer, error) { return h[url], nil }

// commit puts exactly these files on a repository's main branch.
func (h localRepos) commit(t testing.TB, url string, all files) string {
	if h[url] == nil {
		h[url] = memory.NewStorage()
	}
	return commit(t, h[url], all)
}

func commit(t testing.TB, repo storer.Storer, all files) string {
	t.Helper()
	contents := map[string]filetree.Content{}
	for name, text := range all {
		target, link := strings.CutPrefix(text, "-> ")
		contents[name] = filetree.Content{Data: []byte(target), Symlink: link}
	}
	root, err := filetree.Write(repo, contents)
	must(t, err)
	made := object.Commit{TreeHash: root, Author: testSignature(), Committer: testSignature(), Message: "change\n"}
	if parent, err := repo.Reference(plumbing.Main); err == nil {
		made.ParentHashes = []plumbing.Hash{parent.Hash()}
	}
	hash := store(t, repo, &made)
	must(t, repo.SetReference(plumbing.NewHashReference(plumbing.Main, hash)))
	must(t, repo.SetReference(plumbing.NewSymbolicReference(plumbing.HEAD, plumbing.Main)))
	return hash.String()
}

func annotatedTag(t testing.TB, repo storer.Storer, name, commit string) {
	tag := &object.Tag{Name: name, Tagger: testSignature(), Message: "release\n", TargetType: plumbing.CommitObject, Target: plumbing.NewHash(commit)}
	must(t, repo.SetReference(plumbing.NewHashReference(plumbing.NewTagReferenceName(name), store(t, repo, tag))))
}

func testSignature() object.Signature {
	return object.Signature{Name: "test", Email: "test@example.com", When: time.Unix(1e9, 0).UTC()}
}

func store(t testing.TB, repo storer.Storer, value object.Object) plumbing.Hash {
	encoded := repo.NewEncodedObject()
	must(t, value.Encode(encoded))
	hash, err := repo.SetEncodedObject(encoded)
	must(t, err)
	return hash
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// request builds a request from sources written in YAML. A source without a repoURL gets shopURL.
func request(t testing.TB, sources ...string) source.Request {
	t.Helper()
	r := source.Request{
		App: "shop", Project: "retail", Namespace: "prod", KubeVersion: "v1.37.2", APIVersions: []string{"example.com/v1/Widget"},
		Nonce: 1, Time: time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC),
	}
	for _, text := range sources {
		src := api.ApplicationSource{RepoURL: shopURL}
		must(t, yaml.UnmarshalStrict([]byte(text), &src))
		r.Sources = append(r.Sources, src)
	}
	return r
}

// resolveAndRender resolves the revisions and renders the sources, as a refresh does.
func resolveAndRender(service *source.Service, r source.Request) ([]source.Rendered, error) {
	r.Revisions = nil
	for i, src := range r.Sources {
		var refs source.Refs
		var err error
		if source.NeedsRefs(src) {
			if refs, err = service.Refs(src, r.Credentials.ForProject(r.Project)); err != nil {
				return nil, source.NewError(i, len(r.Sources), err)
			}
		}
		revision, err := source.Resolve(src, refs)
		if err != nil {
			return nil, source.NewError(i, len(r.Sources), err)
		}
		r.Revisions = append(r.Revisions, revision)
	}
	return service.Render(r)
}

// example is a render and its expected outcome.
type example struct {
	name     string
	files    files
	source   string
	more     []string // further sources
	settings source.Settings
	outcome
}

type outcome struct {
	names   string // of the objects, in order
	has     string // YAML that the first object contains
	tool    api.SourceType
	err     string // a part of the error
	file    string
	line    int
	missing fetch.MissingReason
}

func runExamples(t *testing.T, examples []example) {
	for _, e := range examples {
		t.Run(e.name, func(t *testing.T) {
			repos := localRepos{}
			repos.commit(t, shopURL, e.files)
			r := request(t, append([]string{e.source}, e.more...)...)
			r.Settings = e.settings
			e.expect(t, source.New(source.Options{Repositories: repos, Offline: true, CacheDir: t.TempDir()}), r)
		})
	}
}

func (want outcome) expect(t *testing.T, service *source.Service, r source.Request) {
	t.Helper()
	rendered, err := resolveAndRender(service, r)
	if want.err != "" {
		want.expectError(t, err)
		return
	}
	must(t, err)
	var all []render.Manifest
	var names []string
	for _, one := range rendered {
		for _, m := range one.Manifests {
			all, names = append(all, m), append(names, m.Name())
		}
	}
	if got := strings.Join(names, " "); got != want.names {
		t.Fatalf("objects are %q, want %q", got, want.names)
	}
	if want.tool != "" && rendered[0].Type != want.tool {
		t.Errorf("type is %s, want %s", rendered[0].Type, want.tool)
	}
	if want.file != "" && (all[0].File != want.file || all[0].Line != want.line) {
		t.Errorf("first object is at %s:%d, want %s:%d", all[0].File, all[0].Line, want.file, want.line)
	}
	if want.has != "" {
		var part, got any
		text, err := json.Marshal(all[0].Object)
		must(t, err)
		must(t, json.Unmarshal(text, &got))
		must(t, yaml.Unmarshal([]byte(want.has), &part))
		if diff := cmp.Diff(part, trimTo(part, got)); diff != "" {
			t.Errorf("first object (-want +got):\n%s", diff)
		}
	}
}

func (want outcome) expectError(t *testing.T, err error) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want.err) {
		t.Fatalf("error is %v, want one with %q", err, want.err)
	}
	var reason fetch.MissingReason
	if missing := source.AsMissing(err); missing != nil {
		reason = missing.Reason
	}
	if reason != want.missing {
		t.Errorf("missing input is %q, want %q, in %v", reason, want.missing, err)
	}
	if sourceErr, _ := errors.AsType[*source.Error](err); want.file != "" && (sourceErr.File != want.file || sourceErr.Line != want.line) {
		t.Errorf("error is at %s:%d, want %s:%d", sourceErr.File, sourceErr.Line, want.file, want.line)
	}
}

// trimTo drops the fields of value that part does not have.
func trimTo(part, value any) any {
	wanted, isMap := part.(map[string]any)
	fields, alsoMap := value.(map[string]any)
	if !isMap || !alsoMap {
		return value
	}
	trimmed := map[string]any{}
	for key := range wanted {
		trimmed[key] = trimTo(wanted[key], fields[key])
	}
	return trimmed
}

func configMap(name string, data ...string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: " + name + "\ndata:\n  " + strings.Join(data, "\n  ") + "\n"
}

// secret makes a repository or repo-creds Secret from keys and values.
func secret(role string, pairs ...string) *corev1.Secret {
	s := &corev1.Secret{Data: map[string][]byte{}}
	s.Labels = map[string]string{api.LabelSecretType: role}
	for i := 0; i < len(pairs); i += 2 {
		s.Data[pairs[i]] = []byte(pairs[i+1])
	}
	return s
}

func credentials(secrets ...*corev1.Secret) source.Credentials {
	return source.ParseCredentials(secrets)
}
