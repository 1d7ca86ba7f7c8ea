#!/usr/bin/env bash
# Print the path of a tar file of the image's Debian system, building it once a month.
set -euo pipefail

suite=trixie
packages=(
    linux-image-amd64 zstd kmod udev dbus systemd-sysv systemd-timesyncd systemd-resolved tzdata
    grub-pc-bin grub-efi-amd64-signed shim-signed e2fsprogs dosfstools fdisk
    iproute2 avahi-daemon openssh-server rsync ca-certificates unattended-upgrades
    firmware-realtek firmware-intel-graphics firmware-amd-graphics intel-microcode amd64-microcode
)
# Keeps the address of mmdebstrap's default mirror, and adds the updates, which it does only for releases that it knows.
sources='read -r _ mirror suite parts < "$1/etc/apt/sources.list"
    printf "deb %s $parts\n" "$mirror $suite" "$mirror $suite-updates" "$mirror-security $suite-security" \
        > "$1/etc/apt/sources.list"'

cache=${XDG_CACHE_HOME:-$HOME/.cache}/commonplace/debian
tar=$cache/$suite-$(date +%Y-%m)-$(sha256sum < "$0" | cut -c1-12).tar
if [[ ! -f $tar ]]; then
    mkdir -p "$cache"
    mmdebstrap --variant=apt --architectures=amd64 --format=tar --include="${packages[*]}" \
        --dpkgopt='path-exclude=/usr/share/man/*' --dpkgopt='path-exclude=/usr/share/locale/*' \
        --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-include=/usr/share/doc/*/copyright' \
        --components=main,non-free-firmware --setup-hook="$sources" "$suite" "$tar.partial" >&2
    mv "$tar.partial" "$tar"
fi
echo "$tar"
