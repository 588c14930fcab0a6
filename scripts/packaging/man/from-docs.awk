# Turns a page of docs/ into the body of a man page. Wide tables do not fit a terminal, so each row
# becomes an entry in a list. Links are already resolved.

# Code and strong text are bold, and emphasis is italic.
function styled(text,    done, mark) {
    done = ""
    while (match(text, /`|\*\*?/)) {
        mark = substr(text, RSTART, RLENGTH)
        done = done literal(substr(text, 1, RSTART - 1))
        text = substr(text, RSTART + length(mark))
        if (open == "") {
            open = mark
            done = done (mark == "*" ? "\\fI" : "\\fB")
        } else if (open == mark) {
            open = ""
            done = done "\\fR"
        } else if (open == "`") {
            done = done mark
        }
    }
    return done literal(text)
}

function put_row(    cells, count, i, separator) {
    gsub(/\\\|/, "\001")
    count = split($0, cells, / *\| */)
    for (i = 2; i < count; i++)
        gsub(/\001/, "|", cells[i])
    if (++row == 1) {
        for (i = 3; i < count; i++)
            headings[i] = count > 4 && cells[i] != "" ? "\\fI" styled(cells[i]) ":\\fR " : ""
    } else if (row > 2) {
        request(".TP\n\\&" styled(cells[2]))
        for (i = 3; i < count; i++) {
            if (cells[i] != "") {
                put(separator headings[i] styled(cells[i]))
                separator = ".br\n"
            }
        }
    }
}

/^ *```/ {
    in_code = !in_code
    put(in_code ? ".RS 4\n.EX" : ".EE\n.RE")
    next
}

in_code {
    put(literal($0))
    next
}

/^(<!--|!\[|$)/ {
    after_blank = !after_heading
    row = 0
    next
}

{ after_heading = /^#/ }

/^# / { request(".SH DESCRIPTION"); next }
sub(/^## /, "") { request(".SH " styled(toupper($0))); next }
sub(/^###+ /, "") { request(".SS " styled($0)); next }
/^\|/ { put_row(); next }
sub(/^- /, "") { request(".IP \\(bu 2") }

{
    sub(/^ +/, "")
    put(styled($0))
}
