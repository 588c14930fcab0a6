#!/usr/bin/env bats
# The rules for nesting, recursion, mistakes, names and limits.
# shellcheck disable=SC2154 # `run --separate-stderr` sets $stderr and $stderr_lines

load helpers

steps() {
    run -0 --separate-stderr shimmed "$PROGRAMS/steps" "$@"
}

paths() {
    query "SELECT path || ':' || calls || coalesce(':' || notes, '') FROM rows WHERE depth > 0" |
        paste -sd' '
}

# Within a few, as the program's own code and stack fault in too.
faults() {
    assert_between "$(cell "$1" "${3:-page-faults}")" "$2" $(($2 + 3))
}

@test "regions nest, with totals and self values, and the shim says nothing" {
    steps +solve touch=100 repeat=3 [ +assemble touch=200 -assemble ] -solve +assemble -assemble
    assert_equal "$output$stderr" ""
    assert_equal "$(paths)" "/solve:1 /solve/assemble:3 /assemble:1"
    faults /solve 700
    faults /solve 100 page-faults.self
    faults /solve/assemble 600
    assert_equal "$(query 'SELECT sum("time_ns.self") FROM rows')" "$(cell / time_ns)"
    assert_equal "$(query 'SELECT sum("page-faults.self") FROM rows')" "$(cell / page-faults)"
}

@test "min and max are those of single calls" {
    steps +nap wait_ms=50 -nap +nap -nap
    assert_between "$(cell /nap max_ns)" 50000000 "$(cell /nap time_ns)"
    assert_between "$(query "SELECT time_ns - max_ns - min_ns FROM rows WHERE depth = 1")" -2 2
}

@test "a name is its text: a reused buffer gives distinct regions, and a prefix does not match" {
    steps repeat=2 [ repeat=3 [ +step%d -step%d ] +solve -solve +solve2 -solve2 ]
    assert_equal "$(paths)" "/step1:2 /step2:2 /step3:2 /solve:2 /solve2:2"
}

@test "recursion adds calls, and is counted once" {
    steps repeat=100000 [ +fib ] touch=100 repeat=100000 [ -fib ] touch=50
    assert_equal "$(paths)$stderr" "/fib:100000"
    faults /fib 100
}

@test "mutual recursion stays on the two open rows" {
    steps repeat=5000 [ +even +odd ] +leaf touch=100 -leaf repeat=5000 [ -odd -even ] +next -next
    assert_equal "$(paths)$stderr" "/even:5000 /even/odd:5000 /even/odd/leaf:1 /next:1"
    faults /even 100
}

@test "an end closes what was begun inside, and says so once" {
    steps repeat=3 [ +a +b touch=100 -a touch=50 ] +later -later
    assert_equal "$(paths)" "/a:3 /a/b:3:unclosed /later:1"
    faults /a/b 300
    assert_equal "${#stderr_lines[@]}" 1
    assert_contains "$stderr" 'regionstat: region "b" was still open when "a" ended'
}

@test "the end of a recursive call closes what was begun inside that call" {
    steps +a +a +b -a touch=100 -a
    assert_equal "$(paths)" "/a:2 /a/b:1:unclosed"
    faults /a/b 0
    faults /a 100
}

@test "crossed regions each count to their own end" {
    steps repeat=2 [ +a touch=100 +b touch=200 -a touch=400 wait_ms=20 -b touch=800 ]
    assert_equal "$(paths)" "/a:2 /a/b:2:overlap"
    faults /a 600
    faults /a/b 1200
    assert_between "$(cell /a/b min_ns)" 20000000 "$(cell /a/b max_ns)"
}

@test "an end after a new begin belongs to that one" {
    steps +a +b -a touch=100 +b -b -b
    assert_equal "$(paths)" "/a:1 /a/b:1:unclosed /b:1"
    faults /a/b 0
}

@test "a stray end is ignored, and reported once for each name" {
    steps +a threads=2 [ -x -x ] -x -y touch=100 -a +later -later
    assert_equal "$(paths)" "/a:1 /later:1"
    assert_equal "${#stderr_lines[@]}" 2
    assert_contains "$stderr" 'the end of region "y" matches no open region'
}

@test "a flood of mistakes does not flood stderr" {
    steps repeat=10000 [ -stray%d ]
    assert_equal "${#stderr_lines[@]}" 33
}

@test "an empty or NULL name is (unnamed)" {
    steps + -NULL +NULL -
    assert_equal "$(paths)$stderr" "/(unnamed):2"
}

@test "odd names read back exactly" {
    local name names=('a,b' 'say "hi"' $'two\nlines' 'größe 大' ' padded ' "$(printf %4096s x)")
    for name in "${names[@]}"; do
        rm -rf regionstat.out
        steps "+$name" "-$name"
        assert_equal "$(query "SELECT '<' || region || '|' || path || '>' FROM rows WHERE depth = 1")" \
            "<$name|/$name>"
    done
}

@test "separators are escaped in paths, formulas are disarmed, and the file stays UTF-8" {
    steps '+a/b\c' '+=1+1' $'+\xff' $'name=fourteen bytes\xc3\xa9'
    assert_equal "$(query 'SELECT region, path FROM rows WHERE depth = 2')" "'=1+1|/a\\/b\\\\c/=1+1"
    assert_equal "$(query 'SELECT region, thread FROM rows WHERE depth = 3')" '\xff|fourteen bytes\xc3'
    iconv -f UTF-8 -t UTF-8 regionstat.out/*/* >/dev/null
}

@test "a name cannot put control characters on the terminal" {
    steps $'-\e[2J'
    assert_contains "$stderr" '"\x1b[2J"'
}

@test "100,000 paths are all kept, and their set-up is charged to nobody" {
    steps +warm%d -warm%d +outer repeat=100000 [ +r%d -r%d ] -outer
    assert_equal "$(query 'SELECT count(DISTINCT path), sum(calls) FROM rows WHERE depth = 2')" \
        "100000|100000"
    faults /outer 0
}

@test "past the depth limit, work counts in the parent, which says so" {
    steps +top repeat=5000 [ +%d ] touch=100 -top +later -later
    assert_equal "$(query 'SELECT max(depth) FROM rows')" 4096
    assert_equal "$(query 'SELECT notes FROM rows WHERE depth = 4096')" "unclosed limit"
    assert_between "$(query 'SELECT "page-faults.self" FROM rows WHERE depth = 4096')" 100 103
    assert_equal "$(cell /later calls)" 1
    assert_contains "$stderr" "regions nest deeper than 4096"
}

@test "a name past the limit counts in the parent, and its end is no mistake" {
    local long
    long=$(printf %16385s x)
    steps +a "+$long" touch=100 +b -b "-$long" -a
    assert_equal "$(paths)" "/a:1:limit /a/b:1"
    faults /a 100 page-faults.self
    assert_equal "${#stderr_lines[@]}" 1
}

@test "past a million paths, work counts in the parent, and the paths so far are kept" {
    steps +outer repeat=1000005 [ +%d -%d ] +late touch=100 -late -outer
    assert_contains "$stderr" "more than 1000000 call paths"
    assert_equal "$(cat regionstat.out/*/*.csv | wc -l)" 1000002
    sed -i 4q regionstat.out/*/*.csv
    assert_equal "$(cell /outer notes)" limit
    faults /outer 100 page-faults.self
}
