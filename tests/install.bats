#!/usr/bin/env bats
# Installing outside the checkout, from the .deb, the tarball and a clone, and profiling with each.
# shellcheck disable=SC2153

load helpers

USER_PROJECT=$BATS_TEST_DIRNAME/install

setup() {
    enter_scratch
    version=$("$REGIONSTAT" --version | cut -d' ' -f2)
}

teardown() {
    if [[ -e $BATS_TEST_TMPDIR/really-installed ]]; then dpkg --purge regionstat; fi
}

make_here() {
    make -s -C "$ROOT" BUILD="$BUILD" -o all "$@"
}

need_checkout() {
    git -C "$ROOT" --git-dir=.git rev-parse HEAD &>/dev/null || skip "this is not a git checkout"
}

assert_touch_counted() {
    assert_between "$(cell /touch page-faults)" 1000 1002
    rm -r regionstat.out
}

# check_prefix PREFIX: profiles with the command and with the shim alone, by way of pkg-config.
check_prefix() {
    local shim
    need_command pkg-config
    export PKG_CONFIG_PATH=$1/share/pkgconfig
    assert_equal "$(pkg-config --modversion regionstat) $(pkg-config --libs regionstat | xargs)" "$version "
    pkg-config --cflags regionstat | xargs cc -D_GNU_SOURCE -o touch "$USER_PROJECT/touch.c"
    run -0 "$1/bin/regionstat" run -f touch_pages -- ./touch
    assert_contains "$output" '    touch_pages '
    assert_touch_counted

    shim=$(pkg-config --variable=shim regionstat | xargs realpath)
    assert_contains "$shim" "$1/lib"
    assert_contains "$("$1/bin/regionstat" run -q -o maps -- cat /proc/self/maps)" "$shim"
    LD_LIBRARY_PATH=${shim%/*} LD_PRELOAD=${shim##*/} ./touch
    assert_touch_counted
    pkg-config --variable=fortran regionstat | xargs cmp "$ROOT/include/regionstat.f90"
}

check_cmake() {
    need_command cmake
    need_command gfortran
    cmake -S "$USER_PROJECT" -B user -DCMAKE_PREFIX_PATH="$1" -DWANTED="${version%.*}"
    cmake --build user --target profile
    assert_between "$(RESULTS=user/regionstat.out cell /touch page-faults)" 1000 1002
    assert_between "$(RESULTS=user/regionstat.out cell /outer/touch page-faults)" 1999 2002
}

@test "install: from the tarball, with its source removed and the prefix moved" {
    need_checkout
    tar -xf "$(make_here dist)"
    make -s -j"$(nproc)" -C "regionstat-$version" BUILD=build install PREFIX="$PWD/first"
    rm -r "regionstat-$version"
    mv first moved
    check_prefix "$PWD/moved"
    check_cmake "$PWD/moved"
}

@test "install: from a clone, staged with DESTDIR and lib64, and the clone stays clean" {
    need_checkout
    git clone -q "file://$ROOT" clone
    make -s -j"$(nproc)" -C clone BUILD=build CFLAGS=-O0 install DESTDIR="$PWD/stage" \
        PREFIX=/opt/regionstat LIBDIR=/opt/regionstat/lib64
    assert_equal "$(git -C clone status --porcelain)" ''
    rm -rf clone
    assert_equal "$(cd stage && echo */*/lib*/*)" "$(echo opt/regionstat/lib64/libregionstat{-connector,}.so)"
    check_prefix "$PWD/stage/opt/regionstat"
    check_cmake "$PWD/stage/opt/regionstat"
}

build_deb() {
    need_command dpkg-shlibdeps
    deb=$BATS_FILE_TMPDIR/regionstat.deb
    [[ -e $deb ]] || cp "$(make_here deb)" "$deb"
}

@test "install: from the .deb, unpacked" {
    build_deb
    dpkg-deb --extract "$deb" root
    (cd root && dpkg-deb --info "$deb" md5sums | md5sum --check --quiet)
    check_prefix "$PWD/root/usr"
    check_cmake "$PWD/root/usr"
}

@test "install: from the .deb, with dpkg, needs no path to be set" {
    [[ ${CI:-} ]] || skip "changes the machine, so only where CI is set"
    need_root
    build_deb
    [[ ! -e /usr/bin/regionstat ]] || skip "regionstat is installed already"
    touch really-installed
    dpkg --install "$deb"
    cc -D_GNU_SOURCE -o touch "$USER_PROJECT/touch.c"
    LD_PRELOAD=libregionstat.so ./touch
    assert_touch_counted
    /usr/bin/regionstat run -q -- ./touch
    assert_touch_counted
    pkg-config --exists regionstat
    check_cmake ''
}

@test "deb: every library that is linked or loaded comes from a package that it names" {
    local library package relations
    build_deb
    relations=" $(dpkg-deb --field "$deb" Depends | tr ',\n' '  ')"
    LD_DEBUG=files REGIONSTAT_EVENTS=NO_SUCH:NATIVE_EVENT REGIONSTAT_FUNCTIONS=main \
        shimmed "$PROGRAMS/reported" names 2>loading
    LD_DEBUG=files "$REGIONSTAT" --version 2>>loading
    sed -nE "s,.*file=(lib[^ ]*) .*(needed|loaded) by ($SHIM|$REGIONSTAT) .*,\1,p" loading | sort -u >libraries
    grep -x 'libcsv.so.*' libraries
    grep -x libpfm.so.4 libraries
    while read -r library; do
        package=$(dpkg-query -S "*/$(cc -print-multiarch)/$library" | sed -n '1s/:.*//p')
        assert_contains "$relations" " $package "
    done <libraries
}

@test "deb: lintian has no error or warning" {
    need_command lintian
    build_deb
    lintian --fail-on error,warning "$deb"
}

@test "dist and deb: the same source gives the same bytes, whatever the time and umask" {
    need_checkout
    build_deb
    cp "$(make_here dist)" "$deb" .
    sleep 1
    umask 077
    cmp ./*.tar.gz "$(make_here dist)"
    cmp ./*.deb "$(make_here deb)"
}

@test "install: a prefix may have a space or a quote, and is open to everyone whatever the umask" {
    (umask 077 && make_here install PREFIX="$PWD/my tools")
    assert_equal "$(find 'my tools' ! -perm -o+r)" ''
    check_prefix "$PWD/my tools"
    mv 'my tools' "it's"
    ln -s "$PWD/it's/bin/regionstat" linked
    ./linked run -q -c "it's/share/regionstat/config/default.ini" -- ./touch
    assert_touch_counted
    make_here uninstall PREFIX="$PWD/it's"
    assert_equal "$(find "it's" -type f)" ''
}

@test "install: over a shim that is in use, and uninstall leaves only what is not ours" {
    local before
    HOME=$PWD make_here install PREFIX='~/prefix/'
    exec {before}<prefix/lib/libregionstat.so
    HOME=$PWD make_here install PREFIX=/ DESTDIR='~/prefix'
    [[ ! /dev/fd/$before -ef prefix/lib/libregionstat.so ]]

    touch prefix/bin/other prefix/share/regionstat/config/mine.ini
    make_here uninstall PREFIX="$PWD/prefix"
    make_here uninstall PREFIX="$PWD/prefix"
    assert_equal "$(find prefix -type f -o -path '*regionstat*' | sort | xargs)" \
        "prefix/bin/other $(echo prefix/share/regionstat{,/config{,/mine.ini}})"
}

@test "install: a LIBDIR where the command would not find the shim is refused" {
    run -2 make_here install PREFIX="$PWD/prefix" LIBDIR="$PWD/elsewhere"
    assert_contains "$output" "LIBDIR must be $PWD/prefix/lib or"
    assert_equal "$(find . -type f)" ''
}

@test "install: CMake takes the package only for a version that it can serve" {
    local wanted found=()
    need_command cmake
    make_here install PREFIX="$PWD/prefix"
    for wanted in '' 0.0.1 "$version EXACT" "0...$version" 99 '0.0.1 EXACT' "0...<$version"; do
        printf '%s\n' 'cmake_minimum_required(VERSION 3.19)' 'project(user NONE)' \
            "find_package(regionstat $wanted REQUIRED)" >CMakeLists.txt
        if cmake -B user -DCMAKE_PREFIX_PATH="$PWD/prefix"; then found+=(yes); else found+=(no); fi
    done
    assert_equal "${found[*]}" 'yes yes yes yes no no no'
}

@test "install: the links in the installed manual lead somewhere" {
    make_here install PREFIX="$PWD/prefix"
    cd prefix/share/doc/regionstat
    grep -hoP '\]\(\K[^):#]+(?=[#)])' ./*.md | sort -u >"$BATS_TEST_TMPDIR/links"
    grep regionstat/jobs/ "$BATS_TEST_TMPDIR/links"
    xargs ls -d <"$BATS_TEST_TMPDIR/links"
}

words() {
    tr -d '`' | grep -oE '[^][ *|()]+' | sed 's/[.,:;]*$//' | sort -u
}

@test "man: the pages are well formed, and have every word of --help and of their pages in docs/" {
    local command page
    need_command mandoc
    make_here install PREFIX="$PWD/prefix"
    cd prefix/share/man
    mandoc -Tlint -Wwarning man?/regionstat*
    rendered() { mandoc -Tutf8 "$1" | sed 's/.\x08//g' | words; }

    for command in run report diff list explain check; do
        "$REGIONSTAT" "$command" --help | sed -E 's/^(usage|[Ee]xamples|   or)://'
    done | words | comm -23 - <(rendered man1/regionstat.1) | diff - /dev/null
    for page in markers:man3/REGION_SCOPE.3 configuration:man5/regionstat.ini.5 \
        results:man5/regionstat.csv.5 events:man7/regionstat-events.7; do
        # Without headings, of the page or of its tables, and where links lead.
        tac "$ROOT/docs/${page%:*}.md" | sed -E '/^\|-/,+1d; /^(#|```|<!--)/d; s/\]\([^)]*\)//g; s/^- //' |
            words | comm -23 - <(rendered "${page#*:}") | diff - /dev/null
    done
}
