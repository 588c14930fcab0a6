# Turns a page of the manual into a bash script. run-page describes the blocks.

function quoted(text) {
    gsub(/'/, "'\\''", text)
    return "'" text "'"
}

function attribute(name,    i) {
    for (i = 2; i <= NF; i++)
        if (index($i, name "=") == 1)
            return substr($i, length(name) + 2)
    return ""
}

function finish_block() {
    printf "at=%s\n", quoted(page ":" start)
    if (file != "")
        printf "printf %%s %s >%s\n", quoted(body), quoted(file)
    else if (language == "sh" || language == "console")
        printf "block %s %s %s\n", language, quoted(needs), quoted(body)
    else if (language ~ /^(bash|shell|shell-session)$/)
        print "fail 'call the block sh or console, so that it runs'"
}

match($0, /^ *```/) {
    if (start) {
        finish_block()
        start = 0
        next
    }
    indent = RLENGTH - 3
    $0 = substr($0, RLENGTH + 1)
    start = NR
    language = $1
    needs = attribute("needs")
    file = attribute("file")
    body = ""
    next
}

start {
    body = body substr($0, indent + 1) "\n"
    next
}

sub(/^<!-- test: /, "") && sub(/ -->$/, "") {
    printf "at=%s\neval %s\n", quoted(page ":" NR), quoted($0)
}
