#!/bin/bash
# Installs each package from its file into a new home, with no Rust and no registry, and uses it there.
# Usage: check-packages.sh DIRECTORY    DIRECTORY holds all of one run of build.sh.
set -euo pipefail

packages=$(cd "${1:?usage: check-packages.sh DIRECTORY}" && pwd)
scratch=$(cd "$(mktemp -d /tmp/tailcap-packages.XXXXXX)" && pwd -P)
trap 'rm -rf "$scratch"' EXIT
trap 'echo "FAILED ${package:-} at line $LINENO: $BASH_COMMAND" >&2' ERR
set -E

# The installers, and in Rust's place programs that fail.
tools=$scratch/tools
mkdir "$tools"
ln -s "$(node -p process.execPath)" "$tools/node"
ln -s "$(command -v npm)" "$tools/npm"
for program in cargo rustc; do
    ln -s "$(type -P false)" "$tools/$program"
done
python=$(python3 -c 'import sys; print(sys.executable)')

# begin NAME DIRECTORY: a new home, with DIRECTORY under it first on PATH.
begin() {
    package=$1 home=$scratch/$1
    path=$home/$2:$tools:/usr/bin:/bin:/usr/sbin:/sbin
    mkdir -p "$home/tmp"
}

as_user() {
    (cd "$home" && env -i HOME="$home" TMPDIR="$home/tmp" PATH="$path" "$@" </dev/null)
}

# does_the_main_job COMMAND...
does_the_main_job() {
    local reply log status=0
    reply=$(as_user "$@" -c 'seq 5000; exit 3' 2>&1) || status=$?
    [ "$status" = 3 ]
    log=${reply##*'Full output: '}
    [[ $reply == *'[Showing lines '*' of 5000 '* ]]
    seq 5000 | cmp - "${log%]}"
}

# set_up COMMAND...: sets Pi up through its shell, and Codex through MCP.
set_up() {
    as_user "$@" setup pi --write >/dev/null
    as_user "$@" setup codex --via mcp --write >/dev/null
}

# Both agents must be led to the binary itself. The bytes of a Node or Python launcher would differ.
agents_start_the_binary() {
    local shell server
    shell=$(node -p 'require(process.argv[1]).shellPath' "$home/.pi/agent/settings.json")
    server=$(sed -n 's/^command = "\(.*\)"$/\1/p' "$home/.codex/config.toml")
    cmp "$(sed -n 's/^tailcap_binary=//p' "$shell")" "$binary"
    cmp "$server" "$binary"
    path=/usr/bin:/bin does_the_main_job "$shell"
    echo "ok $package: $server"
}

use() {
    does_the_main_job tailcap
    set_up tailcap
    agents_start_the_binary
}

# has_manual_and_completions PREFIX
has_manual_and_completions() {
    local page
    for page in "$(dirname "$0")"/../man/*; do
        compgen -G "$1/share/man/man${page##*.}/${page##*/}*" >/dev/null
    done
    grep -q tailcap "$1/share/bash-completion/completions/tailcap"
    grep -q tailcap "$1"/share/zsh/*/_tailcap
    grep -q tailcap "$1/share/fish/vendor_completions.d/tailcap.fish"
}

checksum=(sha256sum)
command -v sha256sum >/dev/null || checksum=(shasum -a 256)
(cd "$packages" && cat ./*.sha256 | "${checksum[@]}" -c - >/dev/null)

begin tarball .local/bin
as_user mkdir .local
as_user tar -xzf "$packages"/*.tar.gz -C .local --strip-components=1
binary=$home/.local/bin/tailcap
has_manual_and_completions "$home/.local"
use

if [ "$(uname)" = Linux ]; then
    # This root has no record of bash. tests/guest/run.sh installs the package on a whole system.
    begin deb root/usr/bin
    as_user mkdir -p root/var/lib/dpkg
    as_user dpkg --root="$home/root" --log=/dev/null --force-not-root --ignore-depends=bash \
        --install "$packages"/*.deb >/dev/null
    has_manual_and_completions "$home/root/usr"
    use
fi

begin wheel venv/bin
as_user "$python" -m venv venv
as_user pip install --quiet --no-index --disable-pip-version-check "$packages"/*.whl
use

npm_packages=("$packages"/*.tgz)
begin npm prefix/bin
as_user npm install --global --prefix prefix --offline --ignore-scripts --silent "${npm_packages[@]}"
use

# npx runs a package from a cache, which may be emptied at any time.
begin npx nothing
set_up npm exec --offline --yes --silent "${npm_packages[@]/#/--package=}" -- tailcap
rm -r "$home/.npm"
agents_start_the_binary
