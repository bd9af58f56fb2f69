#!/bin/bash
# builds.sh DIRECTORY build|check [WAY...]
# Builds hwtop below DIRECTORY in every way that docs/install.md offers, and later runs each result.
# For a disposable x86-64 Debian machine with .ci/packages, as root: it installs the .deb.
set -euo pipefail
work=$(realpath "${1:?name a directory}")
stage=${2:?say build or check}
shift 2
cd "$(dirname "$0")/.."
export WERROR=1

# check DIRECTORY CLASS... runs those classes of test_binary.py on DIRECTORY/hwtop.
check() {
    local directory=$1
    shift
    HWTOP_BUILD=$directory PYTHONPATH=test/support PYTHONDONTWRITEBYTECODE=1 \
        /usr/bin/python3 -m unittest discover -s test/builds "${@/#/-k.}"
}

build_gcc() {
    make -s
}

check_gcc() {
    check "$PWD/build" Native Hardened
    mandoc -T lint -W warning packaging/hwtop.1
    zsh -n packaging/completion/hwtop.zsh
}

# Unpacks Debian's arm64 libraries below $1, without adding an architecture to this machine.
unpack_arm64() (
    mkdir -p "$1/lists/partial"
    cd "$1"
    chown _apt .
    options=(-qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Dir::Cache="$1"
        -o Dir::State::lists="$1/lists" -o Dir::State::status=/dev/null)
    apt-get "${options[@]}" update
    apt-get "${options[@]}" download libncurses-dev libinih-dev
    for package in *.deb; do dpkg-deb --extract "$package" .; done
)

build_aarch64() {
    local libraries=$work/arm64/usr/lib/aarch64-linux-gnu
    chmod go+x "$work" # for apt's own user
    unpack_arm64 "$work/arm64"
    make -s BUILD="$work/aarch64" CC=aarch64-linux-gnu-gcc AR=aarch64-linux-gnu-ar CFLAGS=-O0 \
        PACKAGE_CFLAGS="-isystem $work/arm64/usr/include" \
        PACKAGE_LIBS="$(echo "$libraries"/lib{ncursesw,tinfo,inih}.a)"
}

check_aarch64() {
    check "$work/aarch64" Emulated
}

build_portable() {
    make -s BUILD="$work" CFLAGS=-O2 portable
}

check_portable() {
    SYSROOT=$(packaging/sysroot.sh) check "$work/portable" BareNode Native Hardened
}

# It borrows gcc's objects, as the rpm shows that the tarball compiles.
build_deb() {
    make -s all
    make -s BUILD="$work" dist
    mkdir -p "$work/deb/build"
    tar -C "$work/deb" --strip-components=1 -xf "$work"/hwtop-*.tar.gz
    cp -a build/{src,backends,views,generated} "$work/deb/build"
    make -s -C "$work/deb" deb
}

check_deb() {
    local status=0
    dpkg --install "$work"/deb/build/hwtop_*.deb
    check /usr/bin Native Hardened || status=$?
    dpkg --purge hwtop
    [ ! -e /usr/bin/hwtop ]
    return $status
}

# make_rpm COMPILER FLAGS. Debian's packages are not in rpm's database, so dependencies cannot be
# checked.
make_rpm() {
    CC=$1 rpmbuild --quiet --nodeps --define "_topdir $work/rpm-$1" --define "optflags $2" \
        -tb "$work"/hwtop-*.tar.gz
}

# The second is also the build with clang.
build_rpm() {
    make -s BUILD="$work" dist
    make_rpm cc '-O2 -g'
    make_rpm clang -O1
}

check_rpm() {
    for compiler in cc clang; do
        rpm --root "$work/root" --nodeps --install "$work/rpm-$compiler"/RPMS/*/hwtop-*.rpm
        check "$work/root/usr/bin" Native Hardened
        [ $compiler = cc ] || readelf -p .comment "$work/root/usr/bin/hwtop" | grep -q clang
        rpm --root "$work/root" --erase hwtop
        [ -z "$(find "$work/root/usr" -name '*hwtop*')" ]
    done
}

[ $# -gt 0 ] || set -- gcc aarch64 portable deb rpm
for way; do
    printf '\n-- %s %s (at %d s)\n' "$stage" "$way" "$SECONDS"
    "${stage}_$way" >/dev/null
done
