package sim

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gitopsim/gitopsim/sim/internal/serve"
	"github.com/gitopsim/gitopsim/store"
)

// The files in a state folder. The up command writes the kubeconfig and the endpoint.
const (
	stateFile      = "state.db"
	credentialFile = "credential.json"
	kubeconfigFile = "kubeconfig"
	endpointFile   = "endpoint.json"
	gitignoreFile  = ".gitignore"

	snapshotFolder    = "snapshots"
	snapshotExtension = ".db"
	snapshotFiles     = snapshotFolder + "/*" + snapshotExtension
)

// temporaryFiles match the names that the files of a state folder have while they are being written.
var temporaryFiles = []string{
	store.TemporaryFiles, path.Join(snapshotFolder, store.TemporaryFiles), snapshotFiles + ".draft",
	".tmp-" + credentialFile + "[0-9]*", ".tmp-" + kubeconfigFile + "[0-9]*", ".tmp-" + endpointFile + "[0-9]*",
}

// stateFolder is the path of the folder that keeps a cluster. The folder may also hold a user's own files.
type stateFolder string

func (f stateFolder) path(name string) string {
	return filepath.Join(string(f), filepath.FromSlash(name))
}

// glob returns the paths of the files that match a pattern, which is relative to the folder.
func (f stateFolder) glob(pattern string) []string {
	names, _ := fs.Glob(os.DirFS(string(f)), pattern) // only a malformed pattern is an error
	for i, name := range names {
		names[i] = f.path(name)
	}
	return names
}

// checkNoForeignFiles returns an error if a user's file has the name of a file that gitopsim writes.
func (f stateFolder) checkNoForeignFiles() error {
	err := errors.Join(
		checkOwnFile(f.path(kubeconfigFile), serve.IsKubeconfig),
		checkOwnFile(f.path(credentialFile), hasJSONKeys("token", "certificate", "key")),
		checkOwnFile(f.path(endpointFile), hasJSONKeys("token", "apiPort", "webPort")),
	)
	if _, missing := os.Stat(f.path(stateFile)); missing == nil {
		return err
	}
	for _, snapshot := range f.glob(snapshotFiles) {
		if errors.Is(store.Verify(snapshot), store.ErrForeign) {
			err = errors.Join(err, foreignFileError(snapshot))
		}
	}
	return err
}

// checkOwnFile returns an error if there is a file at path, and isOwn does not recognize its content.
func checkOwnFile(path string, isOwn func(data []byte) bool) error {
	data, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return fmt.Errorf("%w; move it away, or use another folder for the state", err)
	case !isOwn(data):
		return foreignFileError(path)
	}
	return nil
}

func foreignFileError(path string) error {
	return fmt.Errorf("%s has content that gitopsim did not write; it has not been changed: move it away, or use another folder for the state", path)
}

func hasJSONKeys(keys ...string) func(data []byte) bool {
	return func(data []byte) bool {
		var fields map[string]json.RawMessage
		return json.Unmarshal(data, &fields) == nil && !slices.ContainsFunc(keys, func(key string) bool { return fields[key] == nil })
	}
}

// removeTemporaryFiles removes the files that a killed process was writing. The caller must have opened the
// state file, whose lock ensures that no other process is using the folder.
func (f stateFolder) removeTemporaryFiles() (err error) {
	for _, pattern := range temporaryFiles {
		for _, file := range f.glob(pattern) {
			if failure := os.Remove(file); !errors.Is(failure, fs.ErrNotExist) {
				err = errors.Join(err, failure)
			}
		}
	}
	return err
}

// ignoreInGit lists gitopsim's files in the folder's .gitignore. It lists them by name, so that git still sees a
// user's own files. If the file exists, ignoreInGit only appends the lines that it lacks, and tells warn.
func (f stateFolder) ignoreInGit(warn func(message string)) error {
	file := f.path(gitignoreFile)
	patterns := slices.Concat([]string{stateFile, stateFile + store.LogSuffix, credentialFile, kubeconfigFile, endpointFile, snapshotFiles}, temporaryFiles)
	info, err := os.Lstat(file)
	isNew := errors.Is(err, fs.ErrNotExist)
	if isNew {
		patterns = append(patterns, gitignoreFile)
	} else if err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("git does not read %s, because it is not a regular file; use another folder for the state", file)
	}
	existing, err := os.ReadFile(file)
	if err != nil && !isNew {
		return err
	}
	addition := gitignoreAddition(existing, patterns)
	if addition == "" {
		return nil
	}
	out, err := os.OpenFile(file, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = out.WriteString(addition)
	if err = errors.Join(err, out.Close()); err == nil && !isNew {
		warn("added the cluster's files to " + file + ", because they hold its credential and its Secrets")
	}
	return err
}

// gitignoreAddition returns the text to append to a .gitignore so that it has all the patterns.
func gitignoreAddition(existing []byte, patterns []string) string {
	lines := strings.Split(strings.ReplaceAll(string(existing), "\r\n", "\n"), "\n")
	if slices.Contains(lines, "*") && !bytes.Contains(existing, []byte("!")) {
		return ""
	}
	var missing string
	for _, pattern := range patterns {
		if !slices.Contains(lines, "/"+pattern) {
			missing += "/" + pattern + "\n"
		}
	}
	if missing == "" {
		return ""
	}
	addition := "# gitopsim keeps a cluster's credential and Secrets in these files.\n" + missing
	if len(existing) > 0 {
		addition = "\n" + addition
	}
	if bytes.Contains(existing, []byte("\r\n")) {
		return strings.ReplaceAll(addition, "\n", "\r\n")
	}
	return addition
}
