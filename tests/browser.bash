# Drives one headless Chromium for a whole suite, with real clicks and keys, through chromedriver.
# shellcheck shell=bash disable=SC2016

# From setup_file.
start_browser() {
    need_command chromium
    need_command chromedriver
    need_command curl
    need_command jq
    local port log=$BATS_FILE_TMPDIR/chromedriver.log deadline=$((SECONDS + 60))
    local flags=(headless disable-gpu disable-quic no-first-run disable-sync
        disable-background-networking disable-component-update disable-dev-shm-usage
        disable-smooth-scrolling "user-data-dir=$BATS_FILE_TMPDIR/browser")
    if ((EUID == 0)); then flags+=(no-sandbox); fi
    HOME=$BATS_FILE_TMPDIR LD_PRELOAD='' chromedriver --port=0 >"$log" 2>&1 3>&- &
    export DRIVER_PID=$!
    until port=$(grep -soP 'started successfully on port \K\d+' "$log"); do
        ((SECONDS < deadline)) || fail "chromedriver did not start: $(<"$log")" || return
        sleep 0.1
    done
    export SESSION=http://127.0.0.1:$port/session
    SESSION+=/$(webdriver '' '{capabilities: {alwaysMatch: {"goog:chromeOptions": {args: $words},
        "goog:loggingPrefs": {browser: "SEVERE"}}}}' "${flags[@]}" | jq -r .sessionId)
}

# From teardown_file.
stop_browser() {
    [[ ${DRIVER_PID:-} ]] || return 0
    curl -s --noproxy '*' --max-time 20 -X DELETE "$SESSION" >/dev/null || true
    kill "$DRIVER_PID"
}

# webdriver PATH 'JQ FILTER' [WORD...]: posts what the filter makes of $words, and prints the value.
webdriver() {
    jq -nc "\$ARGS.positional as \$words | $2" --args -- "${@:3}" |
        curl -sS --noproxy '*' --max-time 60 -d @- "$SESSION$1" |
        jq -nrc 'input.value | if .error? // false then .message | halt_error else . // empty end'
}

# in_page 'EXPRESSION' [ARGUMENT...]: prints its value. It may use all(), named() and arguments[].
in_page() {
    webdriver /execute/sync '{script: $words[0], args: $words[1:]}' '
        const all = (selector) => [...document.querySelectorAll(selector)];
        const named = (selector, text) =>
            all(selector).find((each) => text === undefined || each.textContent === text);
        return '"$1" "${@:2}"
}

resize() {
    webdriver /goog/cdp/execute '{cmd: "Emulation.setDeviceMetricsOverride", params:
        {width: $words[0] | tonumber, height: $words[1] | tonumber, deviceScaleFactor: 1, mobile: false}}' \
        "$@" >/dev/null
}

# visit FILE[#VIEW]
visit() {
    webdriver /url '{url: $words[0]}' "file://$PWD/$1"
}

# open_report [OPTION...]
open_report() {
    "$REGIONSTAT" report --format html "$@" >report.html
    visit report.html
}

back() {
    webdriver /back {}
}

reload() {
    webdriver /refresh {}
}

# The page writes its address a moment after a burst of changes.
address() {
    in_page 'new Promise((done) => setTimeout(() => done(decodeURIComponent(location.hash)), 200))'
}

# element SELECTOR [TEXT]: prints the driver's name for the first one, or the first with that text.
element() {
    in_page 'named(...arguments)' "$@" | grep -oP ':"\K[^"]+' || fail "the page has no $*"
}

# click SELECTOR [TEXT]
click() {
    local id
    id=$(element "$@") || return
    webdriver "/element/$id/click" {}
}

# hover SELECTOR [TEXT]
hover() {
    webdriver /actions '{actions: [{type: "pointer", id: "mouse", actions: [{type: "pointerMove",
        x: 0, y: 0, origin: {"element-6066-11e4-a52e-4f735466cecf": $words[0]}}]}]}' "$(element "$@")"
}

# press WORD...: each is the name of a key, or text to type, and goes to whatever has the focus.
press() {
    webdriver /actions '{Tab: "\ue004", Enter: "\ue007", Escape: "\ue00c", PageDown: "\ue00f",
        End: "\ue010", Home: "\ue011", Left: "\ue012", Up: "\ue013", Right: "\ue014", Down: "\ue015"}
        as $keys | {actions: [{type: "key", id: "keyboard", actions: [$words[] | ($keys[.] // .) |
        split("")[] | {type: ("keyDown", "keyUp"), value: .}]}]}' "$@"
}

# texts SELECTOR: what can be read in each visible one, with single spaces, separated by "|".
texts() {
    in_page 'all(arguments[0]).filter((each) => each.checkVisibility()).map((each) =>
        (each.innerText ?? each.textContent).replace(/\s+/g, " ").trim()).join("|")' "$1"
}

# shows SELECTOR 'TEXT|TEXT...'
shows() {
    assert_equal "$(texts "$1")" "$2"
}

# From teardown: nothing was thrown, and nothing was refused by the page's security policy.
assert_clean_console() {
    assert_equal "$(webdriver /se/log '{type: "browser"}')" '[]'
}
