#!/usr/bin/env bash
# Downloads the release's archive for this runner, verifies its checksum, and puts gitopsim on the job's PATH.
# action.yml describes the variables.
set -euo pipefail

fail() {
  echo "::error title=gitopsim::$1"
  exit 2
}

download() {
  curl --fail --silent --show-error --location --retry 3 --output "$1" "$release/$1" ||
    fail "cannot download $release/$1; is the version $version released?"
}

version=${VERSION:-latest}
if [[ -z ${VERSION:-} && ${ACTION_REF:-} =~ ^v[0-9]+\.[0-9]+\.[0-9]+ ]]; then version=$ACTION_REF; fi
release=$RELEASES_URL/download/$version
if [[ $version == latest ]]; then release=$RELEASES_URL/latest/download; fi

case $RUNNER_OS in
Linux) os=linux ;;
macOS) os=darwin ;;
*) fail "the action runs on Linux and macOS, and not on $RUNNER_OS" ;;
esac
case $RUNNER_ARCH in
X64) arch=amd64 ;;
ARM64) arch=arm64 ;;
*) fail "there is no release for the architecture $RUNNER_ARCH" ;;
esac

cd "$(mktemp -d "$RUNNER_TEMP/gitopsim.XXXXXX")"

# An archive's name holds its version, which for "latest" only the list of checksums tells.
download checksums.txt
entry=$(grep -m1 -E "^[0-9a-f]{64}  gitopsim_[^/]+_${os}_${arch}\.tar\.gz$" checksums.txt) ||
  fail "the release $version has no archive for $os/$arch"
archive=${entry##* }
want=${SHA256:-${entry%% *}}

download "$archive"
got=$(if command -v sha256sum >/dev/null; then sha256sum "$archive"; else shasum -a 256 "$archive"; fi)
[[ ${got%% *} == "$want" ]] || fail "the checksum of $archive is ${got%% *}, and not $want"

tar -xzf "$archive" --strip-components=1
pwd >>"$GITHUB_PATH"
