package source

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/go-git/go-git/v5/plumbing/format/gitignore"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"sigs.k8s.io/yaml"

	"github.com/gitopsim/gitopsim/internal/yamltext"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/limit"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/controller"
)

const globCharacters = "*?[]"

// generatorInput is the artifact of one of a generator's sources.
type generatorInput struct {
	artifact *meta.Artifact
	content  content
	files    *filetree.Tree
	// folder is where files has the content, if not at its root.
	folder string
}

// moveIntoChartFolder puts a chart's files where its archive has them: in a folder with the chart's name.
func (in *generatorInput) moveIntoChartFolder() error {
	metadata, err := readMetadata(in.files, ".")
	if err != nil {
		return err
	}
	moved := filetree.NewBuilder()
	if err = moved.Copy(metadata.Name, in.files, "."); err == nil {
		in.folder = metadata.Name
		in.files, err = moved.Tree()
	}
	return err
}

// findInput splits "@alias/rest".
func findInput(reference string, inputs map[string]generatorInput) (input generatorInput, rest string, err error) {
	alias, rest, ok := strings.Cut(reference, "/")
	if !ok || !strings.HasPrefix(alias, "@") {
		return input, "", errors.New("source format must be '@alias/pattern'")
	}
	if input, ok = inputs[alias[1:]]; !ok {
		return input, "", fmt.Errorf("source alias '%s' not found", alias[1:])
	}
	return input, rest, nil
}

// buildOutput runs the copy operations of one artifact, in order.
func buildOutput(output outputArtifact, inputs map[string]generatorInput) (newArtifact, error) {
	staged := &staging{content: content{Files: map[string][]byte{}, Locations: map[string]controller.Location{}}}
	for _, operation := range output.Copy {
		if err := staged.copy(operation, inputs); err != nil {
			return newArtifact{}, fmt.Errorf("failed to apply copy operations: failed to apply copy operation from '%s' to '%s': %w", operation.From, operation.To, err)
		}
	}
	files, err := staged.fromArchive()
	if err != nil {
		return newArtifact{}, err
	}
	digest := digestOf(files)
	artifact := newArtifact{revision: "latest@" + digest, digest: digest, fileName: files.Hash().String() + ".tar.gz", content: staged.content, files: files}
	if source, ok := inputs[strings.TrimPrefix(output.Revision, "@")]; ok {
		artifact.revision = source.artifact.Revision
	}
	return artifact, nil
}

// staging is an artifact that is being composed.
type staging struct {
	content
	size int
}

// selection is a file or folder of an input, and the path that it is copied to.
type selection struct {
	filetree.Entry
	to string
}

func (s *staging) copy(operation copyOperation, inputs map[string]generatorInput) error {
	input, pattern, err := findInput(operation.From, inputs)
	if err != nil {
		return err
	}
	to, ok := strings.CutPrefix(operation.To, "@artifact/")
	if !ok {
		return errors.New("destination must start with '@artifact/'")
	}
	if s.Origin.URL == "" {
		s.Origin = controller.Origin{URL: input.content.Origin.URL, Commit: input.content.Origin.Commit}
	}
	selectEntries := selectMatches
	if !strings.ContainsAny(pattern, globCharacters) {
		selectEntries = s.selectPath
	}
	selected, err := selectEntries(input.files, pattern, to, operation.Strategy)
	excluded := exclusions(operation.Exclude, pattern)
	for _, chosen := range selected {
		if err == nil && !excluded(chosen.Entry) {
			err = s.copyEntry(input, chosen, operation.Strategy, excluded)
		}
	}
	return err
}

// selectPath selects one file or folder. As with cp, it goes inside a destination that is a folder.
func (s *staging) selectPath(files *filetree.Tree, name, to string, strategy copyStrategy) ([]selection, error) {
	entry, err := files.Stat(name)
	if err != nil {
		return nil, reworded(err, "source '%s' does not exist", path.Clean(name))
	}
	if strategy == extractStrategy {
		if !isTarball(entry) {
			return nil, fmt.Errorf("extract strategy requires tarball file (.tar.gz or .tgz), got '%s'", entry.Path)
		}
	} else if entry.Kind == filetree.Dir || to == "" || strings.HasSuffix(to, "/") || s.hasFolder(to) {
		to = path.Join(to, entry.Name())
	}
	return []selection{{entry, to}}, nil
}

func (s *staging) hasFolder(name string) bool {
	for file := range s.Files {
		if strings.HasPrefix(file, path.Clean(name)+"/") {
			return true
		}
	}
	return false
}

// selectMatches selects what a glob matches. Each match keeps its whole path, except that "dir/**" drops "dir".
func selectMatches(files *filetree.Tree, pattern, to string, strategy copyStrategy) ([]selection, error) {
	var selected []selection
	tarballs := gitignore.ParsePattern("/"+pattern, nil)
	err := filetree.Walk(files, ".", func(entry filetree.Entry) error {
		if strategy == extractStrategy {
			if isTarball(entry) && tarballs.Match(strings.Split(entry.Path, "/"), false) == gitignore.Exclude {
				selected = append(selected, selection{entry, to})
			}
			return nil
		}
		matches, err := path.Match(pattern, entry.Path)
		if matches {
			name := entry.Path
			if dir, ok := strings.CutSuffix(pattern, "/**"); ok {
				name = strings.TrimPrefix(name, dir+"/")
			}
			selected = append(selected, selection{entry, path.Join(to, name)})
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("invalid glob pattern '%s': %w", pattern, err)
	}
	if len(selected) == 0 {
		return nil, reworded(fs.ErrNotExist, "no files match pattern '%s'", pattern)
	}
	return selected, nil
}

func isTarball(entry filetree.Entry) bool {
	return entry.Kind == filetree.File && (strings.HasSuffix(entry.Path, ".tgz") || strings.HasSuffix(entry.Path, ".tar.gz"))
}

// exclusions matches patterns against an entry's path from the source's root, and from the folder that is being copied.
func exclusions(patterns []string, from string) func(filetree.Entry) bool {
	folder := strings.Split(path.Clean(from), "/")
	if i := slices.IndexFunc(folder, func(element string) bool { return strings.ContainsAny(element, globCharacters) }); i >= 0 {
		folder = folder[:i]
	}
	matcher := gitignore.NewMatcher(append(parseRules(patterns, nil), parseRules(patterns, folder)...))
	return func(entry filetree.Entry) bool {
		return matcher.Match(strings.Split(entry.Path, "/"), entry.Kind == filetree.Dir)
	}
}

func (s *staging) copyEntry(input generatorInput, chosen selection, strategy copyStrategy, excluded func(filetree.Entry) bool) error {
	if chosen.Kind == filetree.Dir {
		return filetree.Walk(input.files, chosen.Path, func(entry filetree.Entry) error {
			if entry.Kind != filetree.File || excluded(entry) {
				return nil
			}
			return s.copyEntry(input, selection{entry, path.Join(chosen.to, filetree.Relative(chosen.Path, entry.Path))}, "", excluded)
		})
	}
	data, err := input.files.ReadUnchecked(chosen.Path)
	if err != nil {
		return err
	}
	to := path.Clean(chosen.to)
	if strategy == extractStrategy {
		unpacked, err := filetree.FromArchive(data, false)
		if err != nil {
			return err
		}
		return s.copyEntry(generatorInput{files: unpacked}, selection{filetree.Entry{Path: ".", Kind: filetree.Dir}, to}, "", exclusions(nil, ""))
	}
	if old, exists := s.Files[to]; exists && strategy == mergeStrategy {
		if data, err = mergeYAML(old, data); err != nil {
			return err
		}
	}
	if s.size += len(data) + len(to); s.size > maxComposedSize {
		return &limit.SizeError{What: "the artifact", Size: maxComposedSize}
	}
	s.Files[to], s.Locations[to] = data, input.content.locate(strings.TrimPrefix(chosen.Path, input.folder+"/"))
	return nil
}

// mergeYAML merges two files as Helm merges values.
func mergeYAML(base, overlay []byte) ([]byte, error) {
	var first, second map[string]any
	if err := errors.Join(yamltext.Unmarshal(base, &first), yamltext.Unmarshal(overlay, &second)); err != nil {
		return nil, err
	}
	return yaml.Marshal(loader.MergeMaps(first, second))
}
