# Text that roff prints as it is, so that it can be searched for and pasted.
function literal(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    gsub(/`/, "\\(ga", text)
    gsub(/~/, "\\(ti", text)
    gsub(/\^/, "\\(ha", text)
    return text ~ /^\./ ? "\\&" text : text
}

function bold(text) {
    return "\\fB" literal(text) "\\fR"
}

# A paragraph is started only once it has text.
function put(line) {
    if (after_blank)
        print ".PP"
    after_blank = 0
    print line
}

function request(line) {
    after_blank = 0
    print line
}
