package checkout_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/gitopsim/gitopsim/sim/internal/check/checkout"
)

const addSubmodule = `git -c protocol.file.allow=always submodule -q add ../origin sub; git commit -qm submodule; `

// Each case is compared with what "git add --all" then stages, and must leave every file as it was.
func TestTheWorkingTreeIsWhatGitWouldStage(t *testing.T) {
	const edit = "; echo edit >app/a.yaml"
	const conflict = `git checkout -qb other v1; echo other >app/a.yaml; git rm -q lib/deep/c.yaml; git commit -qam other; git merge main >/dev/null || true; `
	for _, test := range []struct {
		name, flags, script, dir string
		// changed lists the paths that differ from HEAD.
		changed string
		linux   bool
		// touchesPack is set if git cannot be kept from updating a pack's modification time.
		touchesPack bool
	}{
		{name: "clean"},
		{name: "added, edited and removed", script: "echo n >new; rm app/b.yaml; rm -r lib/deep" + edit, changed: "app/a.yaml app/b.yaml lib/deep/c.yaml new"},
		{name: "edited at once to the same size", script: "echo aaa >app/a.yaml; git commit -qam a; echo bbb >app/a.yaml", changed: "app/a.yaml"},
		{name: "edited back to an old content", script: "echo one >app/a.yaml", changed: "app/a.yaml"},
		{name: "staged and edited again", script: "echo s >app/a.yaml; echo s >app/b.yaml; git add -A; echo two >app/a.yaml", changed: "app/b.yaml"},
		{name: "intent to add", script: "echo n >new; echo g >gone; git add -N new gone; rm gone", changed: "new"},
		{name: "copied", script: "cp -R . ../copy", dir: "../copy"},
		{name: "executable", script: "chmod +x app.md", changed: "app.md"},
		{name: "core.fileMode", script: "git config core.fileMode false; chmod +x app.md"},
		{name: "symlinks", script: "ln -s app/a.yaml link; rm app.md; ln -s nowhere app.md", changed: "app.md link"},
		{name: "core.symlinks", script: "ln -s app.md link; git add -A; git commit -qm l; git config core.symlinks false; rm link; git checkout -q link; printf app >link", changed: "link"},
		{name: "file becomes folder", script: "rm app.md; mkdir app.md; echo x >app.md/x", changed: "app.md app.md/x"},
		{name: "folder becomes file", script: "rm -r app; echo x >app", changed: "app app/a.yaml app/b.yaml"},
		{name: "folder becomes symlink", script: "mv app ../outside; ln -s ../outside app", changed: "app app/a.yaml app/b.yaml"},
		{name: "named pipe", script: "mkfifo pipe"},
		{name: "odd names", script: `for n in -x '*' ':(a)' '"' "$(printf 'a\nb')" 'b\c'; do echo x >"./$n"; done`, changed: "\" * -x :(a) a\nb b\\c"},
		{name: "names that are not UTF-8", linux: true, script: `d=$(printf 'caf\351'); mkdir $d; echo x >$d/$d; git add -A; git commit -qm x; echo y >$d/new`, changed: "caf\xe9/new"},

		{name: "sparse checkout", script: "git sparse-checkout set app" + edit, changed: "app/a.yaml"},
		{name: "sparse index", touchesPack: true, script: "git sparse-checkout set --sparse-index app" + edit, changed: "app/a.yaml"},
		{name: "sparse patterns", script: "git sparse-checkout set --no-cone a.yaml" + edit, changed: "app/a.yaml"},
		{name: "skip-worktree", script: "git update-index --skip-worktree app/a.yaml app/b.yaml; rm app/b.yaml" + edit},
		{name: "assume-unchanged", script: "git update-index --assume-unchanged app/a.yaml app/b.yaml; rm app/b.yaml" + edit},
		{name: "split index", script: "git config core.splitIndex true; git update-index --split-index" + edit, changed: "app/a.yaml"},
		{name: "index version 4 with caches", script: "git update-index --index-version 4 --untracked-cache; git status >/dev/null; echo n >new", changed: "new"},
		{name: "index.skipHash", changed: "app/a.yaml", // git before 2.40 reads such an index but cannot write one
			script: "git config index.skipHash true; dd if=/dev/zero of=.git/index bs=1 count=20 conv=notrunc seek=$(($(wc -c <.git/index) - 20))" + edit},
		{name: "no index", script: "rm .git/index"},
		{name: "unmerged", script: conflict, changed: "app/a.yaml lib/deep/c.yaml"},
		{name: "unmerged and removed", script: conflict + "rm app/a.yaml lib/deep/c.yaml; mkdir app/a.yaml", changed: "app/a.yaml"},

		{name: "negative refspec", script: "git config --add remote.origin.fetch '^refs/heads/wip/*'"},
		{name: "tracks a pull request", script: "git config branch.main.merge refs/pull/7/head"},
		{name: "rebase = merges", script: "git config branch.main.rebase merges"},
		{name: "detached HEAD", script: "git checkout -q v1" + edit, changed: "app/a.yaml"},
		{name: "shallow", flags: "--depth 1", script: "true" + edit, changed: "app/a.yaml"},
		{name: "alternates", flags: "--reference origin", script: "true" + edit, changed: "app/a.yaml"},
		{name: "separate git folder", flags: "--separate-git-dir store", script: "true" + edit, changed: "app/a.yaml"},
		{name: "linked worktree", dir: "../linked", changed: "new",
			script: "echo x >.git/info/exclude; git worktree add -q ../linked v1; cd ../linked; git sparse-checkout set app; echo >x; echo >new"},
		{name: "submodule with edits", script: addSubmodule + "echo x >sub/app.md; echo x >sub/new"},
		{name: "submodule moved", script: addSubmodule + "git -C sub checkout -q v1", changed: "sub"},
		{name: "submodule not checked out", script: addSubmodule + "git submodule -q deinit sub"},
		{name: "inside a submodule", script: addSubmodule + "echo x >sub/new", dir: "sub", changed: "new"},

		{name: "core.autocrlf", flags: "-c core.autocrlf=true", script: `touch app/*; printf 'edit\r\n' >app/a.yaml; printf 'one\r\n' >old`, changed: "app/a.yaml old"},
		{name: "core.safecrlf", flags: "-c core.autocrlf=input -c core.safecrlf=warn", script: `printf 'a\r\nb\n' >new`, changed: "new"},
		{name: "CRLF that is committed", changed: "edited",
			script: `printf 'a\r\n' | tee same >edited; git add -A; git commit -qm x; git config core.autocrlf true; touch same; printf 'b\r\n' >edited`},
		{name: "eol attribute", changed: "app/a.yaml",
			script: `echo '*.yaml text eol=crlf' >.gitattributes; git add -A; git commit -qm x; rm -r app; git checkout -q app; printf 'edit\r\n' >app/a.yaml`},
		{name: "info/attributes", script: `echo '* text' >.git/info/attributes; printf 'two\r\n' >app/a.yaml`},
		{name: "core.attributesFile", script: `echo '* text' >../attributes; git config core.attributesFile ../attributes; printf 'two\r\n' >app/a.yaml`},
		{name: "working-tree-encoding", changed: "edited.txt",
			script: `echo '*.txt working-tree-encoding=UTF-16LE' >.gitattributes; printf 'a\0' | tee same.txt >edited.txt; git add -A; git commit -qm x; touch *.txt; printf 'b\0' >edited.txt`},
		{name: "ident", changed: "edited.txt",
			script: `echo '*.txt ident' >.gitattributes; echo '$Id$' | tee same.txt >edited.txt; git add -A; git commit -qm x; rm *.txt; git checkout -q .; echo more >>edited.txt`},
		{name: "filter without a program", script: "echo '* filter=none' >.git/info/attributes; echo 'new filter=lfs' >>.git/info/attributes; echo n >new" + edit, changed: "app/a.yaml new"},

		{name: "gitignore", script: `printf '*.yaml\n!keep.yaml\n' >.gitignore; echo >x.yaml; echo >keep.yaml` + edit, changed: ".gitignore app/a.yaml keep.yaml"},
		{name: "gitignore with a byte order mark", script: `printf '\357\273\277x\r\n' >.gitignore; echo >x`, changed: ".gitignore"},
		{name: "core.excludesFile", script: "echo x >../ignore; git config core.excludesFile ../ignore; echo >x"},
		{name: "info/exclude", script: "echo x >.git/info/exclude; echo >x"},
	} {
		t.Run(test.name, func(t *testing.T) {
			if test.linux && runtime.GOOS != "linux" {
				t.Skip("the file system may refuse these names")
			}
			t.Parallel()
			clone := newClone(t, test.flags)
			clone.sh(test.script)
			work, top := clone.in(test.dir), clone.in("..")
			before := top.snapshot()
			c := work.open()
			head := at(t, c, "HEAD")
			_, err := c.Refs()
			must(t, err)
			readAll(t, c.WorkingTree())
			readAll(t, head)
			equalList(t, c.WorkingTree().Changed(head), test.changed)
			equalList(t, head.Changed(c.WorkingTree()), test.changed)
			for _, name := range top.writtenSince(before) {
				touched := test.touchesPack && strings.HasSuffix(name, ".pack") && before[name].content == top.snapshot()[name].content
				if !touched {
					t.Errorf("%s was written", name)
				}
			}
			equal(t, treeOf(t, c.WorkingTree()), work.sh("git add -A; git write-tree"))
		})
	}
}

func TestTheUsersOwnSettingsApply(t *testing.T) {
	clone := newClone(t, "")
	home := clone.in("..")
	home.sh(`mkdir git; echo x >git/ignore; printf '[includeIf "gitdir:clone/"]\npath = work\n' >config; printf '[core]\nautocrlf\n' >work`)
	t.Setenv("XDG_CONFIG_HOME", home.dir)
	t.Setenv("GIT_CONFIG_GLOBAL", filepath.Join(home.dir, "config"))
	clone.sh(`echo >x; printf 'two\r\n' >app/a.yaml`)
	c := clone.open()
	equalList(t, c.WorkingTree().Changed(at(t, c, "HEAD")), "")
}

func TestTheEnvironmentOfAGitHookIsIgnored(t *testing.T) {
	clone := newClone(t, "")
	clone.sh("git checkout -q v1")
	for name, value := range map[string]string{"GIT_DIR": "../origin/.git", "GIT_INDEX_FILE": "../origin/.git/index", "GIT_WORK_TREE": "../origin"} {
		t.Setenv(name, value)
	}
	equal(t, read(t, at(t, clone.open(), "HEAD"), "app/a.yaml"), "one\n")
}

func TestStateOtherRepositoriesAndTemporaryFilesAreLeftOut(t *testing.T) {
	clone := newClone(t, "")
	clone.sh("mkdir .gitopsim tmp; echo >.gitopsim/state; git init -q nested; echo >nested/x")
	t.Setenv("TMPDIR", clone.in("tmp").dir)
	c := clone.open()
	equalList(t, c.WorkingTree().Changed(at(t, c, "HEAD")), "")
	equal(t, clone.sh("ls -A tmp"), "")
}

func TestScope(t *testing.T) {
	clone := newClone(t, "")
	clone.sh("echo ignored >.gitignore; mkdir ignored app/.git; echo >ignored/x")
	c := clone.in("app").open()
	equal(t, c.Folder, clone.dir)
	equal(t, c.Scope, "app")
	c = clone.in("ignored").open()
	equal(t, c.Folder, clone.in("ignored").dir)
	equalList(t, c.WorkingTree().Files(), "x")
}

func TestACheckoutOwnedByAnotherUser(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can give files away")
	}
	clone := newClone(t, "")
	clone.sh("echo edit >app.md; chown -R 12345 .; ! git status")
	c := clone.open()
	equalList(t, c.WorkingTree().Changed(at(t, c, "origin/main")), "app.md")
}

func TestAPlainFolderNeedsNoGit(t *testing.T) {
	f := newFolder(t)
	f.sh(`mkdir -p a/b empty .gitopsim; printf '\357\273\277*.log\n' >.gitignore; echo x | tee a/b/c a.b a/x.log >.gitopsim/state; ln -s a.b link; mkfifo pipe`)
	want := ".gitignore a.b a/b/c"
	if runtime.GOOS == "linux" {
		f.sh(`d=$(printf 'caf\351'); mkdir $d; echo >$d/x`)
		want += " caf\xe9/x"
	}
	t.Setenv("PATH", "")
	c := f.open()
	equalList(t, c.WorkingTree().Files(), want)
	equal(t, c.WorkingTree().Has("link"), true)
	equal(t, c.WorkingTree().Has("empty"), false)
	readAll(t, c.WorkingTree())
	_, err := c.At("HEAD")
	wantError(t, err, "not in a git repository")

	one, err := checkout.OpenPlain(f.dir, "a.b")
	must(t, err)
	equalList(t, one.WorkingTree().Files(), "a.b")
	must(t, os.WriteFile(filepath.Join(f.dir, "a.b"), []byte("later"), 0o644))
	_, err = one.WorkingTree().Read("a.b")
	wantError(t, err, "a.b was edited while it was being checked")
}

func TestWhatCannotBeOpened(t *testing.T) {
	f := newFolder(t)
	f.sh(`git init -q --object-format=sha256 sha256; git init -q good; git init -q corrupt; echo garbage >corrupt/.git/index
		mkdir moved old; echo 'gitdir: ../gone' >moved/.git
		printf '#!/bin/sh\necho git version 2.25.1\n' >old/git; chmod +x old/git`)
	refused := func(dir string, texts ...string) {
		t.Helper()
		_, err := checkout.Open(f.in(dir).dir)
		wantError(t, err, texts...)
	}
	refused("sha256", "sha256", "only sha1")
	refused("moved", "not a git repository")
	refused("corrupt", "index")
	t.Setenv("PATH", f.in("old").dir)
	refused("good", "2.25.1 is too old", "2.32")
	t.Setenv("PATH", "")
	refused("good", "install git")
}

// newLargeClone commits a number of files, 20 to a folder.
func newLargeClone(t testing.TB, count int) folder {
	clone := newClone(t, "")
	var stream strings.Builder
	stream.WriteString("commit refs/heads/main\ncommitter T <t@example.com> 0 +0000\ndata 0\nfrom refs/heads/main^0\n")
	for i := range count {
		fmt.Fprintf(&stream, "M 644 inline d%d/%d.yaml\ndata <<END\nnumber: %d\nEND\n", i/20, i, i)
	}
	must(t, os.WriteFile(clone.in("../stream").dir, []byte(stream.String()), 0o644))
	clone.sh("git fast-import --quiet <../stream; git reset -q --hard")
	return clone
}

func TestConcurrentReadsStartNoProcessPerFile(t *testing.T) {
	const count = 400
	clone := newLargeClone(t, count)
	clone.sh(`git config core.autocrlf true; for f in d1?/*; do printf 'more\r\n' >>$f; done
		mkdir ../bin; printf '#!/bin/sh\necho run >>"%s"\nexec "%s" "$@"\n' "$PWD/../runs" "$(command -v git)" >../bin/git; chmod +x ../bin/git`)
	t.Setenv("PATH", clone.in("../bin").dir+string(os.PathListSeparator)+os.Getenv("PATH"))
	c := clone.open()
	head := at(t, c, "HEAD")
	equal(t, len(c.WorkingTree().Changed(head)), count/2)
	var readers sync.WaitGroup
	for _, revision := range []*checkout.Revision{head, head, c.WorkingTree(), c.WorkingTree()} {
		readers.Go(func() {
			for i := range count {
				content, err := revision.Read(fmt.Sprintf("d%d/%d.yaml", i/20, i))
				if err != nil || !strings.HasPrefix(string(content), fmt.Sprintf("number: %d\n", i)) {
					t.Errorf("file %d: got %q, %v", i, content, err)
				}
			}
		})
	}
	readers.Wait()
	if runs := strings.Count(clone.sh("cat ../runs"), "run"); runs > 25 {
		t.Errorf("git ran %d times", runs)
	}
}

func BenchmarkTwentyThousandFiles(b *testing.B) {
	clone := newLargeClone(b, 20_000)
	clone.sh("echo edit >app.md")
	b.Run("open", func(b *testing.B) {
		for b.Loop() {
			c := clone.open()
			equalList(b, c.WorkingTree().Changed(at(b, c, "HEAD")), "app.md")
		}
	})
	b.Run("read", func(b *testing.B) {
		work := clone.open().WorkingTree()
		for b.Loop() {
			for _, name := range work.Files() {
				read(b, work, name)
			}
		}
	})
}
