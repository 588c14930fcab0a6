# Turns the text of `regionstat [COMMAND] --help` into part of a man page.

/^$/ {
    after_blank = 1
    next
}

sub(/^(usage:|   or:|      ) regionstat/, "regionstat") {
    put((NR > 1 ? ".br\n" : "") bold($0))
    next
}

/^[Ee]xamples:$/ {
    put("Examples:\n.EX")
    in_examples = 1
    next
}

in_examples {
    put(literal($0))
    next
}

# An option or a command, and what it does: after two spaces, or on the next line.
/^  [^ ]|^      --/ {
    sub(/^ +/, "")
    end = index($0 "  ", "  ")
    request(".TP\n" bold(substr($0, 1, end - 1)))
    $0 = substr($0, end)
}

NF {
    sub(/^ +/, "")
    put(literal($0))
}

END {
    if (in_examples)
        print ".EE"
}
