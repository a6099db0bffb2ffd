package checkout_test

import (
	"crypto/sha256"
	"fmt"
	"testing"
)

// plantProgram writes ../program, which records in ../ran that it was run, and sets $P to its path.
const plantProgram = `P=$(dirname "$PWD")/program; : >../ran
	printf '#!/bin/sh\necho "$0 $*" >>"%s"\nexit 1\n' "$PWD/../ran" >"$P"; chmod +x "$P"
`

func TestNoProgramOfTheRepositoryRuns(t *testing.T) {
	clone := newClone(t, "--filter=blob:none")
	clone.sh(addSubmodule + plantProgram + `
		echo '* filter=a diff=a
		*.md filter=b
		*.bin filter=lfs
		*.txt -filter text' | tee .gitattributes >sub/.gitattributes
		echo edit | tee app/a.yaml app.md new.bin >sub/app/a.yaml; printf 'x\r\n' >new.txt; rm lib/d.yaml; touch sub/app.md
		for dir in .git .git/modules/sub; do
			for hook in post-index-change reference-transaction pre-auto-gc post-checkout fsmonitor-watchman; do cp "$P" $dir/hooks/$hook; done
			for key in core.fsmonitor core.pager pager.config pager.rev-parse core.editor core.askPass core.sshCommand core.alternateRefsCommand \
				filter.a.clean filter.a.smudge filter.b.process filter.lfs.process diff.a.textconv diff.a.command diff.external \
				remote.origin.uploadpack credential.helper gpg.program; do git config -f $dir/config $key "$P"; done
			git config -f $dir/config filter.a.required true
			for name in ls-files fetch cat-file; do git config -f $dir/config alias.$name "!$P"; done
		done
		git config -f ../global filter.a.process "$P"`)
	t.Setenv("GIT_CONFIG_GLOBAL", clone.in("../global").dir)
	c := clone.open()
	base := at(t, c, "v1") // this fetches
	readAll(t, base)
	readAll(t, c.WorkingTree())
	_, err := c.Refs(c.BranchNamed("@{upstream}")...)
	must(t, err)
	equal(t, c.Lacks(base), false)
	_, err = c.At(":app.md")
	wantError(t, err, "unknown revision")
	equal(t, clone.sh("cat ../ran"), "")

	// Git itself does run them.
	clone.sh("git status >/dev/null || true; test -s ../ran")
}

func TestAFileUnderACleanFilterIsAsInTheIndex(t *testing.T) {
	clone := newClone(t, "")
	clone.sh(`git config filter.crypt.clean 'tr a-z n-za-m'; git config filter.crypt.smudge 'tr a-z n-za-m'
		echo '*.key filter=crypt' >.gitattributes; echo secret | tee same.key edited.key locked.key >gone.key
		git add -A; git commit -qm keys; cp -Rp . ../copy`)
	for _, f := range []folder{clone, clone.in("../copy")} {
		f.sh("echo edited | tee edited.key >new.key; rm gone.key; echo frperg >locked.key")
		c := f.open()
		equal(t, fmt.Sprint(c.Filtered), "[{edited.key crypt} {new.key crypt}]")
		equalList(t, c.WorkingTree().Changed(at(t, c, "HEAD")), "gone.key")
		equal(t, read(t, c.WorkingTree(), "same.key"), "frperg\n")

		f.sh("git add edited.key new.key")
		c = f.open()
		equal(t, len(c.Filtered), 0)
		equalList(t, c.WorkingTree().Changed(at(t, c, "HEAD")), "edited.key gone.key new.key")
		equal(t, read(t, c.WorkingTree(), "new.key"), "rqvgrq\n")
	}
}

func TestAnLFSFileIsItsPointer(t *testing.T) {
	pointer := func(content string) string {
		return fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%x\nsize %d\n", sha256.Sum256([]byte(content)), len(content))
	}
	clone := newClone(t, "")
	clone.sh(`echo '*.bin filter=lfs -text' >.gitattributes; printf '` + pointer("big\n") + `' | tee same.bin edited.bin >pointer.bin
		git add -A; git commit -qm lfs; echo big | tee same.bin >edited.bin; touch pointer.bin`)
	c := clone.open()
	equalList(t, c.WorkingTree().Changed(at(t, c, "HEAD")), "")

	clone.sh("git config filter.lfs.process false; echo bigger | tee edited.bin >new.bin; : >empty.bin")
	c = clone.open()
	equalList(t, c.WorkingTree().Changed(at(t, c, "HEAD")), "edited.bin empty.bin new.bin")
	equal(t, read(t, c.WorkingTree(), "new.bin"), pointer("bigger\n"))
	equal(t, read(t, c.WorkingTree(), "empty.bin"), "")
	equal(t, len(c.Filtered), 0)
}
