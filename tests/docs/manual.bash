# For the suites that run the manual's commands.
# shellcheck shell=bash

# shellcheck disable=SC2034
RUN_PAGE=$ROOT/tests/docs/run-page

pages() {
    find "$ROOT" "$ROOT/docs" -maxdepth 1 -name '*.md' | sort
}

# Enters a new directory that looks like a built checkout, with an ./app and regionstat on PATH.
enter_readers_checkout() {
    mkdir "$BATS_TEST_TMPDIR/$1"
    cd "$BATS_TEST_TMPDIR/$1" || return
    find "$ROOT" -mindepth 1 -maxdepth 1 ! -name build ! -name regionstat.out ! -name '.*' \
        \( -type d -o -name Makefile -o -name LICENSE -o -name '*.md' \) -exec ln -s -t . {} +
    ln -s "$BUILD" build
    cp "$PROGRAMS/reported" app
}

# Whatever a page installs goes into the scratch directory.
as_reader() {
    local path=$BUILD:$PATH
    HOME=$PWD PATH=$path BUILD=build "$@"
}
