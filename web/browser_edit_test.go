//go:build conformance

package web

import (
	"testing"
)

func TestConformanceEditKeepsTheRestOfTheSpec(t *testing.T) {
	s := newShop(t)
	s.play(`- patch: {resource: application/shop, namespace: argocd, merge: {spec: {
    source: {directory: {recurse: true}}, syncPolicy: {retry: {limit: 2}, syncOptions: [PruneLast=true], automated: {allowEmpty: true}}}}}`)
	b := visit(s, "/applications/shop")
	b.click("#edit")
	b.enter("[name=revision]", "nowhere")
	b.click("dialog [type=submit]")
	b.await("dialog [role=alert]", "unknown revision")

	s.play(`- patch: {resource: application/shop, namespace: argocd, merge: {spec: {source: {path: ./}}}}`)
	b.replace("[name=revision]", "nowhere", "main")
	b.replace("[name=namespace]", "default", "shop")
	b.click("[name=selfHeal]")
	b.click("[name=createNamespace]")
	b.submit()
	s.expectShop(`spec: {
    source: {path: ./, targetRevision: main, directory: {recurse: true}}, destination: {name: in-cluster, namespace: shop, server: null},
    syncPolicy: {retry: {limit: 2}, syncOptions: [PruneLast=true, CreateNamespace=true], automated: {allowEmpty: true, selfHeal: true}}}`)

	b.await(".standing", "Self-heal")
	b.click("#edit")
	b.click("[name=automated]")
	b.submit()
	s.expectShop(`spec: {syncPolicy: {retry: {limit: 2}, automated: null}}`)
}

func TestConformanceEditorLosesNothing(t *testing.T) {
	const markup = "<img id=injected src=x>"
	s := newSite(t)
	s.commit("notes.txt", "one\r\n"+markup+"\r\n")
	b := visit(s, "/repositories?path=notes.txt")
	b.replace("textarea", "one", "mine")

	// The edit survives another view and another commit, and replaces that commit only when the user says so.
	b.click(`nav [href="/timeline"]`)
	s.commit("notes.txt", "theirs\r\n")
	b.click(`nav [href="/repositories"]`)
	b.click(`.files [title="notes.txt"]`)
	b.await(".conflict", "has changed in git")
	b.until("document.querySelector('#commit').disabled")
	b.click("#keep-mine")
	b.enter(".editor [name=message]", markup)
	b.commit()
	if got := s.readFile("notes.txt").Text; got != "mine\r\n"+markup+"\r\n" {
		t.Errorf("the file holds %q", got)
	}

	b.click("#new-file")
	b.enter("dialog [name=path]", "docs/new.txt")
	b.submit()
	b.await(".editor h2", "docs/new.txt")
	b.enter("textarea", "hello")
	b.click("#commit")
	b.awaitNone(".editor .count")
	b.click(`nav [href="/repositories"]`)
	b.await(".commits", "Add docs/new.txt")
	b.await(".commits", markup)
	b.awaitNone("#injected")
}
