#!/bin/bash
# Builds this machine's packages from one binary, with their checksums, and prints their paths.
#
# Usage: build.sh [--profile PROFILE] [--out DIRECTORY] [FORMAT...]
#   PROFILE     packaging, or release or dev for a quicker build
#   DIRECTORY   dist in Cargo's target directory, unless given
#   FORMAT      tarball, deb (needs dpkg-deb), wheel (needs maturin and unzip) or npm (needs npm).
#               The default is all of them, without deb on macOS.
set -euo pipefail
umask 022

fail() {
    echo "build.sh: $*" >&2
    exit 2
}

profile=packaging out='' formats=''
while (($#)); do
    case $1 in
    --profile) profile=${2:?--profile needs a value} && shift ;;
    --out) out=${2:?--out needs a value} && shift ;;
    tarball | deb | wheel | npm) formats+=" $1" ;;
    -h | --help) sed -n '2,/^set/s/^# \{0,1\}//p' "$0" && exit ;;
    *) fail "unknown argument $1; see --help" ;;
    esac
    shift
done
[[ -z $out || $out == /* ]] || out=$PWD/$out
cd "$(dirname "$0")/.."
target=${CARGO_TARGET_DIR:-target}
[[ $target == /* ]] || target=$PWD/$target
out=${out:-$target/dist}

triple=$(rustc --print host-tuple)
case $triple in
x86_64-*-linux-*) platform=linux-x64 debian_architecture=amd64 ;;
aarch64-*-linux-*) platform=linux-arm64 debian_architecture=arm64 ;;
x86_64-apple-darwin) platform=darwin-x64 ;;
aarch64-apple-darwin) platform=darwin-arm64 ;;
*) fail "there are no packages for $triple" ;;
esac
formats=${formats:-tarball ${debian_architecture:+deb} wheel npm}
version=$(cargo pkgid --locked | sed 's/.*[#@]//')

wants() { [[ " $formats " == *" $1 "* ]]; }

# Said now, and not after minutes of building.
for need in deb:dpkg-deb wheel:maturin wheel:unzip npm:npm; do
    ! wants "${need%:*}" || command -v "${need#*:}" >/dev/null || fail "the format ${need%:*} needs ${need#*:}"
done
! wants deb || [[ $platform == linux-* ]] || fail "a .deb is built on Linux"

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
made=$stage/made binary=$stage/tailcap
mkdir -p "$made" "$out"

# put MODE DIRECTORY FILE...
put() {
    mkdir -p "$2"
    install -m "$1" "${@:3}" "$2"
}

# maturin cannot wrap a finished binary, so it does the build, and the other packages take the wheel's.
build_binary() {
    if wants wheel; then
        maturin build --profile "$profile" --out "$made" >&2
        unzip -p "$made"/*.whl '*/scripts/tailcap' >"$binary"
        chmod 755 "$binary"
    else
        cargo build --locked --profile "$profile" --bin tailcap
        install -m 755 "$target/${profile/#dev/debug}/tailcap" "$binary"
    fi
    if [[ $platform == linux-* ]] && ldd "$binary" 2>/dev/null | grep -q '=>'; then
        fail "the binary needs this machine's shared libraries. Unset RUSTFLAGS and TAILCAP_LINK, and install libc.a"
    fi
}

# lay_out PREFIX ZSH_DIRECTORY: what both the tarball and the .deb hold.
lay_out() {
    local share=$1/share page
    put 755 "$1/bin" "$binary"
    ln -s tailcap "$1/bin/tailcap-bash"
    for page in man/*; do
        put 644 "$share/man/man${page##*.}" "$page"
    done
    put 644 "$share/doc/tailcap" README.md CHANGELOG.md CONTRIBUTING.md LICENSE-* docs/*.md
    mkdir -p "$share/bash-completion/completions" "$share/zsh/$2" "$share/fish/vendor_completions.d"
    "$binary" completions bash >"$share/bash-completion/completions/tailcap"
    "$binary" completions zsh >"$share/zsh/$2/_tailcap"
    "$binary" completions fish >"$share/fish/vendor_completions.d/tailcap.fish"
}

make_tarball() {
    local name=tailcap-$version-$triple as_root=(--owner=0 --group=0)
    [[ $(tar --version) == *GNU* ]] || as_root=(--uid 0 --gid 0 --no-xattrs --no-mac-metadata)
    lay_out "$stage/$name" site-functions
    tar -czf "$made/$name.tar.gz" --numeric-owner "${as_root[@]}" -C "$stage" "$name"
}

make_deb() {
    # To dpkg, a hyphen starts a revision, and a tilde a pre-release.
    local root=$stage/deb tilde='~'
    local debian_version=${version/-/$tilde}-1
    lay_out "$root/usr" vendor-completions
    gzip -9n "$root"/usr/share/man/*/*
    put 644 "$root/usr/lib/systemd/system" systemd/system/*
    put 644 "$root/usr/lib/systemd/user" systemd/user/*
    put 644 "$root/usr/share/doc/tailcap/examples" systemd/examples/*
    cat LICENSE-MIT LICENSE-APACHE >"$root/usr/share/doc/tailcap/copyright"
    rm "$root"/usr/share/doc/tailcap/LICENSE-*
    mkdir "$root/DEBIAN"
    sed -e "s/@VERSION@/$debian_version/; s/@ARCHITECTURE@/$debian_architecture/" \
        -e "s/@SIZE@/$(du -sk "$root/usr" | cut -f1)/" packaging/deb-control >"$root/DEBIAN/control"
    (cd "$root" && find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)
    dpkg-deb --root-owner-group -Zgzip --build "$root" "$made" >&2
}

make_npm() {
    local launcher=$stage/npm-launcher holder=$stage/npm-binary
    put 644 "$launcher" README.md LICENSE-*
    put 644 "$holder" LICENSE-*
    put 755 "$holder/bin" "$binary"
    mkdir "$launcher/bin"
    install -m 755 packaging/npm/launcher.sh "$launcher/bin/tailcap"
    cargo metadata --locked --no-deps --format-version 1 |
        node packaging/npm/manifests.mjs "$launcher" "$holder" "$platform"
    npm pack --offline --loglevel=error --pack-destination "$made" "$launcher" "$holder" >/dev/null
}

build_binary
if wants tarball; then make_tarball; fi
if wants deb; then make_deb; fi
if wants npm; then make_npm; fi

checksum=(sha256sum)
command -v sha256sum >/dev/null || checksum=(shasum -a 256)
cd "$made"
for package in *; do
    "${checksum[@]}" "$package" >"$out/$package.sha256"
    mv -f "$package" "$out/"
    echo "$out/$package"
done
