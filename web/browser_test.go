//go:build conformance

package web

import (
	"context"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

// waitTimeout makes a test fail, and not hang, if a page never shows what it should.
const waitTimeout = time.Minute

var stopChromium = func() {}

// chromium starts the browser that all tests share. The tests run one at a time, because a hidden tab gets no updates.
var chromium = sync.OnceValues(func() (context.Context, error) {
	path, err := exec.LookPath("chromium")
	if err != nil {
		return nil, err
	}
	allocator, stop := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.WindowSize(1280, 800), chromedp.DisableGPU, chromedp.WSURLReadTimeout(waitTimeout),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("force-prefers-reduced-motion", true), // without a GPU, a spinner takes a whole core
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),      // the sandbox does not start as root
	)...)
	first, closeFirst := chromedp.NewContext(allocator)
	stopChromium = func() { closeFirst(); stop() }
	return first, chromedp.Do(first)
})

func TestMain(m *testing.M) {
	defer func() { stopChromium() }()
	m.Run()
}

// browser is a tab of headless Chromium.
type browser struct {
	t   *testing.T
	tab context.Context
	// address is the dashboard's origin.
	address string
}

// newBrowser opens a tab of 1280 by 800. The test fails if a script in it throws an exception.
func newBrowser(t *testing.T) browser {
	t.Helper()
	shared, err := chromium()
	must(t, err)
	tab, closeTab := chromedp.NewContext(shared)
	must(t, chromedp.Do(tab))
	messages := chromedp.Console(tab)
	var listening sync.WaitGroup
	listening.Go(func() {
		for message, err := range messages {
			if err == nil && message.IsException() {
				t.Errorf("the page threw an exception: %v", message)
			}
		}
	})
	t.Cleanup(func() { closeTab(); listening.Wait() })
	b := browser{t: t, tab: tab}
	b.resize(1280, 800)
	return b
}

// signIn serves a site, and opens it with the link that "gitopsim up" prints.
func signIn(s site) browser {
	server := httptest.NewServer(s.handler)
	s.t.Cleanup(server.Close) // runs after the tab has closed its event stream
	b := newBrowser(s.t)
	b.address = server.URL
	b.open(server.URL + "/login?token=" + testToken)
	b.await(".clock time", "12:")
	return b
}

// visit signs in, and goes to a page of the dashboard.
func visit(s site, path string) browser {
	b := signIn(s)
	b.goTo(path)
	return b
}

func (b browser) do(what string, action chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.tab, waitTimeout)
	defer cancel()
	if err := chromedp.Do(ctx, action); err != nil {
		text, _ := chromedp.Run(b.tab, chromedp.Evaluate[string]("document.body.innerText"))
		b.t.Fatalf("%s: %v; the page says:\n%s", what, err, text)
	}
}

func (b browser) open(url string) { b.t.Helper(); b.do("opening "+url, chromedp.Navigate(url)) }

// goTo shows another page as the Back button does, which is quicker than loading the scripts again.
func (b browser) goTo(path string) {
	b.t.Helper()
	b.until(fmt.Sprintf("(window.left = document.querySelector('main'), history.pushState(null, '', %q), dispatchEvent(new PopStateEvent('popstate')))", path))
	b.until("!window.left.isConnected")
}

func (b browser) resize(width, height int64) {
	b.t.Helper()
	b.do("resizing", chromedp.EmulateViewport(width, height))
}

// until waits for a JavaScript expression to hold.
func (b browser) until(condition string) {
	b.t.Helper()
	b.do("waiting until "+condition, chromedp.Poll[chromedp.Void](condition, chromedp.WithPollingTimeout(0)))
}

// use waits until a user could reach an element that matches the selector, and then runs a script with it. It does
// both in one frame, so a live update cannot move the element in between.
func (b browser) use(selector, script string) {
	b.t.Helper()
	b.do("using "+selector, chromedp.Poll[chromedp.Void](fmt.Sprintf(`(() => {
		const element = document.querySelector(%q);
		if (!element || element.disabled || element.ariaDisabled === 'true') return false;
		element.scrollIntoView({block: 'center'});
		const {x, y, width, height} = element.getBoundingClientRect();
		if (!element.contains(document.elementFromPoint(x + width / 2, y + height / 2))) return false;
		%s;
		return true;
	})()`, selector, script), chromedp.WithPollingTimeout(0)))
}

func (b browser) click(selector string) { b.t.Helper(); b.use(selector, "element.click()") }

// press clicks the button with the given text among the elements that match the selector.
func (b browser) press(selector, text string) {
	b.t.Helper()
	b.until(fmt.Sprintf("[...document.querySelectorAll(%q)].some((element) => element.textContent === %q && !element.disabled && (element.click(), true))", selector, text))
}

// enter presses keys in a field.
func (b browser) enter(selector, keys string) {
	b.t.Helper()
	b.use(selector, "element.focus()")
	b.do("typing in "+selector, chromedp.KeyEvent(keys))
}

// replace selects some text in a field, and types over it.
func (b browser) replace(selector, old, text string) {
	b.t.Helper()
	b.use(selector, fmt.Sprintf(`const start = element.value.indexOf(%[1]q);
		if (start < 0) return false;
		element.focus();
		element.setSelectionRange(start, start + %[1]q.length)`, old))
	b.do("typing in "+selector, chromedp.KeyEvent(text))
}

// await waits for some element that matches the selector to hold the text.
func (b browser) await(selector, text string) {
	b.t.Helper()
	b.until(fmt.Sprintf("[...document.querySelectorAll(%q)].some((element) => element.textContent.includes(%q))", selector, text))
}

// awaitNone waits until no element matches the selector.
func (b browser) awaitNone(selector string) {
	b.t.Helper()
	b.until(fmt.Sprintf("!document.querySelector(%q)", selector))
}

func (b browser) submit() {
	b.t.Helper()
	b.click("dialog [type=submit]")
	b.awaitNone("dialog")
}

// settle presses the clock's Settle button, and waits for its result.
func (b browser) settle() {
	b.t.Helper()
	b.click(".jumps > :last-child")
	b.await("#toasts", "The cluster has settled.")
}
