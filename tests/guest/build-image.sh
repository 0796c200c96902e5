#!/bin/bash
# Builds the guest: Debian of the host's release, with systemd and build tools, and a qemu to boot it.
# Usage: build-image.sh DIR. Needs root, mmdebstrap, e2fsprogs and current apt lists.
# shellcheck disable=SC2016 # mmdebstrap expands "$1" in its hooks.
set -euo pipefail

out=$1
packages=(
    linux-image-cloud-amd64 tiny-initramfs kmod udev
    systemd systemd-sysv dbus dbus-user-session libpam-systemd
    procps iproute2 acl python3 gcc libc6-dev make git nodejs cargo gdb-minimal
)

# qemu is unpacked, because installing it can remove a qemu-utils of another version.
unpack_qemu() {
    mkdir -p "$out/qemu" "$out/debs/partial"
    apt-get install -y -qq --download-only --reinstall --no-install-recommends \
        -o Debug::NoLocking=1 -o APT::Sandbox::User=root -o Dir::Cache::archives="$out/debs" \
        qemu-system-x86 qemu-system-common qemu-system-data seabios
    for package in "$out"/debs/*.deb; do
        dpkg-deb --extract "$package" "$out/qemu"
    done
    rm -r "$out/debs"
}

# The mirrors are the host's own.
bootstrap() {
    apt-get indextargets --format 'deb $(REPO_URI) $(RELEASE) $(COMPONENT)' \
        'Created-By: Packages' 'Origin: Debian' | sort -u >"$out/sources.list"
    apt-config dump | sed -En '/^Acquire::(https?::|Check-Valid-Until|Check-Date)/p' >"$out/apt.conf"
    mmdebstrap --quiet --mode=root --variant=apt --include="${packages[*]}" \
        --aptopt="$out/apt.conf" --aptopt='Acquire::Retries "3"' --dpkgopt=force-unsafe-io \
        --customize-hook='chroot "$1" sh -c "mktirfs -m no --include-modules=virtio_pci,virtio_blk \
            -o /boot/guest.img \$(ls /lib/modules)"' \
        "$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)" "$out/root" "$out/sources.list"
    rm "$out/sources.list" "$out/apt.conf"
}

configure() {
    local root=$out/root
    echo guest >"$root/etc/hostname"
    echo '127.0.0.1 localhost guest' >"$root/etc/hosts"
    : >"$root/etc/resolv.conf"
    mkdir "$root/payload"
    # Mounting by hand waits for no udev event, which an emulated machine can be too slow for.
    cat >"$root/etc/systemd/system/guest-test.service" <<'UNIT'
[Unit]
After=multi-user.target
SuccessAction=poweroff-force
FailureAction=poweroff-force

[Service]
Type=oneshot
OOMPolicy=continue
ExecStart=mount -o ro /dev/vdb /payload
ExecStart=sh -c 'stty -opost </dev/ttyS1; sh /payload/start 2>&1 | cat >/dev/ttyS1'
UNIT
    # Nothing may compete with the checks for the one processor.
    systemctl --quiet --root="$root" mask getty.target serial-getty@ttyS0.service timers.target \
        e2scrub_reap.service ldconfig.service
}

unpack_qemu
bootstrap
configure
cp "$out"/root/boot/vmlinuz-* "$out/vmlinuz"
cp "$out/root/boot/guest.img" "$out/initrd.img"
mke2fs -q -t ext4 -d "$out/root" "$out/root.img" 4G >/dev/null
rm -rf --one-file-system "$out/root"
