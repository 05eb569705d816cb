#!/bin/sh
# On Linux, installs the Vulkan loader and lavapipe (a software adapter) if either is needed.
# It never fails: with no adapter the CPU side still runs.

[ "$(uname)" = Linux ] || exit 0

has_driver() {
    [ -n "${VK_DRIVER_FILES:-}${VK_ICD_FILENAMES:-}" ] && return 0
    for manifest in /usr/share/vulkan/icd.d/*.json /usr/local/share/vulkan/icd.d/*.json \
        /etc/vulkan/icd.d/*.json; do
        [ -f "$manifest" ] && return 0
    done
    return 1
}

packages=
has_driver || packages=" mesa-vulkan-drivers"
PATH="$PATH:/sbin" ldconfig -p 2>/dev/null | grep -q 'libvulkan\.so\.1' || packages="$packages libvulkan1"
[ -n "$packages" ] || exit 0

as_root() {
    if [ "$(id -u)" = 0 ]; then
        "$@"
    elif [ -t 0 ]; then
        sudo "$@"
    else
        sudo -n "$@"
    fi
}

if command -v apt-get >/dev/null; then
    echo "Vulkan is missing. Installing:$packages" >&2
    as_root apt-get update -qq
    # shellcheck disable=SC2086 # One word for each package.
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $packages &&
        exit 0
fi
echo "Vulkan is missing, so only the CPU side can run. Install these packages (Debian's names):$packages" >&2
