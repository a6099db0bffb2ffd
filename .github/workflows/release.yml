# Publishes the archives of `make dist` when a tag such as v1.2.0 is pushed.
name: release
on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]
permissions: {contents: read}

jobs:
  test:
    runs-on: ubuntu-latest
    steps:
    - uses: actions/checkout@v4
      with: {persist-credentials: false}
    - uses: actions/setup-go@v5
      with: {go-version: stable, cache: false}
    - run: make test

  # Each platform compiles Kubernetes' libraries anew, so they are built side by side.
  build:
    runs-on: ubuntu-latest
    strategy:
      matrix:
        os: [linux, darwin, windows]
        arch: [amd64, arm64]
    steps:
    - uses: actions/checkout@v4
      with: {persist-credentials: false}
    - uses: actions/setup-go@v5
      with: {go-version: stable, cache: false}
    - run: make dist VERSION="$GITHUB_REF_NAME" PLATFORMS=${{ matrix.os }}/${{ matrix.arch }}
    - uses: actions/upload-artifact@v4
      with:
        name: ${{ matrix.os }}-${{ matrix.arch }}
        path: dist/gitopsim_*

  publish:
    needs: [test, build]
    runs-on: ubuntu-latest
    permissions: {contents: write}
    steps:
    - uses: actions/download-artifact@v4
      with: {merge-multiple: true}
    - run: sha256sum gitopsim_* > checksums.txt
    - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes --prerelease="$PRERELEASE" gitopsim_* checksums.txt
      env:
        GH_TOKEN: ${{ github.token }}
        GH_REPO: ${{ github.repository }}
        PRERELEASE: ${{ contains(github.ref_name, '-') }}

  # Uses the action, with the release that has just been published, on a change that adds one manifest.
  try-the-action:
    needs: publish
    strategy:
      matrix:
        runner: [ubuntu-latest, macos-latest]
    runs-on: ${{ matrix.runner }}
    steps:
    - uses: actions/checkout@v4
      with: {persist-credentials: false}
    - run: |
        mkdir shop
        echo '{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}' > shop/settings.yaml
    - uses: ./
      with:
        version: ${{ github.ref_name }}
        base: HEAD
        path: shop
