package source_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/fetchtest"
)

func chartYAML(name, version string) string {
	return fmt.Sprintf("apiVersion: v2\nname: %s\nversion: %s\n", name, version)
}

func (c *cluster) gitChart(spec string) apiserver.Ref {
	return c.create("HelmChart", "", "sourceRef: {kind: GitRepository, name: shop}, %s", spec)
}

func TestAChartInGitIsPackagedOncePerVersion(t *testing.T) {
	c := newCluster(t)
	all := files{"web/Chart.yaml": chartYAML("web", "1.0.0"), "web/values.yaml": "colour: blue", "web/.helmignore": "*.md", "web/README.md": ""}
	shop, _ := c.shop(all)
	byVersion, byRevision := c.gitChart("chart: ./web, version: 9.x"), c.gitChart("chart: web, reconcileStrategy: Revision")
	c.expectFiles(byVersion, "Chart.yaml", "values.yaml")

	all["web/values.yaml"] = "colour: green"
	commit := c.commit(shopURL, all, "heads/master")
	c.reconcile(shop)
	c.expectText(byVersion, "values.yaml", "blue")
	c.expectText(byRevision, "values.yaml", "green")
	c.expectText(byRevision, "Chart.yaml", "version: 1.0.0+"+commit[:12])

	all["web/Chart.yaml"] = chartYAML("web", "1.0.1")
	c.commit(shopURL, all, "heads/master")
	c.reconcile(shop)
	c.expectText(byVersion, "values.yaml", "green")
	c.expectReady(byVersion, "ChartPackageSucceeded: packaged 'web' chart with version '1.0.1'")
}

func TestChartsInGit(t *testing.T) {
	c := newCluster(t)
	dependsOn := func(dependency string) string {
		return chartYAML("app", "1.0.0") + "dependencies: [" + dependency + "]"
	}
	_, commit := c.shop(files{
		"web/Chart.yaml": chartYAML("web", "1.0.0"), "web/values.yaml": "only: here", "a.yaml": "size: {cpu: 1, memory: 1}", "b.yaml": "size: {cpu: 2}",
		"web.tgz":             string(fetchtest.Archive(t, files{"web/Chart.yaml": chartYAML("web", "0.9.0")})),
		"nameless/Chart.yaml": "version: 1.0.0",
		"broken/Chart.yaml":   chartYAML("broken", "1.0.0"), "broken/values.yaml": "a: [",
		"local/Chart.yaml":    dependsOn("{name: web, version: 1.x, repository: 'file://../web'}, {name: web, alias: other, version: 1.x, repository: 'file://../web'}"),
		"too-old/Chart.yaml":  dependsOn("{name: web, version: 2.x, repository: 'file://../web'}"),
		"remote/Chart.yaml":   dependsOn("{name: db, version: 1.x, repository: 'https://charts.example.com'}"),
		"vendored/Chart.yaml": dependsOn("{name: db, version: 1.x, repository: 'https://charts.example.com'}"), "vendored/charts/db/Chart.yaml": chartYAML("db", "1.0.0"),
	})
	const packaged = "ChartPackageSucceeded: packaged 'web' chart with version "
	for _, test := range [][2]string{
		{"chart: web, valuesFiles: [values.yaml]", packaged + "'1.0.0'"},
		{"chart: web, valuesFiles: [a.yaml], reconcileStrategy: Revision", packaged + "'1.0.0+" + commit[:12] + ".1' and merged values files [a.yaml]"},
		{"chart: web, valuesFiles: [c.yaml, a.yaml], ignoreMissingValuesFiles: true", packaged + "'1.0.0+1' and merged values files [a.yaml]"},
		{"chart: web, valuesFiles: [c.yaml]", "stalled ValuesFilesError: values files merge error: no values file found at path '/c.yaml' (reference 'c.yaml')"},
		{"chart: web.tgz", "ChartPullSucceeded: pulled 'web' chart with version '0.9.0'"},
		{"chart: wbe", "stalled InvalidChartReference: invalid chart reference: stat .../source/wbe: no such file or directory"},
		{"chart: .", "stalled InvalidChartReference: invalid chart reference: open .../source/Chart.yaml: no such file or directory"},
		{"chart: nameless", "stalled InvalidChartReference: invalid chart reference: validation: chart.metadata.name is required"},
		{"chart: broken", "ChartPackageError: chart package error: cannot load values.yaml: ..."},
		{"chart: too-old", "DependencyBuildError: dependency build error: failed to add local dependency 'web': can't get a valid version for constraint '2.x'"},
		{"chart: vendored", "ChartPackageSucceeded: ..."},
	} {
		chart := c.gitChart(test[0])
		c.expectReady(chart, test[1])
		c.reconcile(chart)
		c.expectReady(chart, test[1])
	}
	merged := c.gitChart("chart: web, valuesFiles: [a.yaml, b.yaml]")
	c.expectText(merged, "values.yaml", "size:\n  cpu: 2\n  memory: 1\n")
	c.expectFiles(c.gitChart("chart: local"), "Chart.yaml", "charts/web-1.0.0/Chart.yaml", "charts/web-1.0.0/values.yaml")
	c.expectMissing(c.gitChart("chart: remote"), fetch.Offline)
}

func TestAChartWaitsForItsSource(t *testing.T) {
	c := newCluster(t)
	shop := c.create("GitRepository", "shop", "url: '%s'", shopURL)
	chart := c.gitChart("chart: web")
	c.expectReady(chart, "NoSourceArtifact: no artifact available for GitRepository source 'shop'")
	c.expectMissing(chart, fetch.Offline)

	c.Advance(time.Hour)
	c.commit(shopURL, files{"a": ""}, "heads/master")
	c.reconcile(shop)
	c.expectReady(chart, "stalled InvalidChartReference: ...")
	c.commit(shopURL, files{"web/Chart.yaml": chartYAML("web", "1.0.0")}, "heads/master")
	c.reconcile(shop)
	c.expectReady(chart, "ChartPackageSucceeded: ...")
}
