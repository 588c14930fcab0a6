#!/usr/bin/env bats
# Finding one's way in the HTML report: its address, search, keyboard and small windows.
# shellcheck disable=SC2016,SC2153

load page

@test "page: the view is in the address, outlasts a change of run, and Back zooms out" {
    solver small/1 1 label.size=100
    solver large/1 16 label.size=1600
    open_report --by run out
    click '#group option' 'app, run small, size=100'
    click '#width option' loads
    click '#flame div' solve
    click '#flame div' pack
    assert_equal "$(address)" \
        '#of=app,+run+small,+size=100&width=loads&path=/solve/pack&zoom=/solve/pack'
    shows '#flame div' '(thread)|solve|pack|copy'

    click '#group option' 'app, run large, size=1600'
    local state='[named("#group").value, named("#width").value, named("#chosen-name").innerText,
        named("#chosen-figures dd").innerText, all("#flame div").length].join("|")'
    assert_equal "$(in_page "$state")" 'app, run large, size=1600|loads|pack|3.20 µs|4'
    echo '<p>Elsewhere' >other.html
    visit other.html
    back
    assert_equal "$(in_page "$state")" 'app, run large, size=1600|loads|pack|3.20 µs|4'
    back
    reload
    assert_equal "$(in_page "$state")" 'app, run small, size=100|loads|pack|200 ns|4'
    back
    assert_equal "$(frame_widths solve fill)" '100 NaN'
    back
    assert_equal "$(frame_widths solve fill)" '60 30'
}

@test "page: an address restores the table, and one that names what is not there says so" {
    solver a/1
    open_report out
    visit 'report.html#table=paths&sort=-calls&counts=self&search=p'
    shows "$NAMES" '(thread)|solve|pack|copy|copy|fill|copy'
    shows '#regions th[aria-sort=ascending], #regions th:nth-child(6)' 'calls|hits.self'
    visit 'report.html#function=gone&of=x&sort=__proto__&width=%&colour=1&columns=2&heat=3&zoom=/'
    shows '#missing, #chosen-name' 'app has no gone.|copy'
}

@test "page: a search gives a total, takes globs and paths, and says when nothing matches" {
    many_paths
    open_report out
    press / LOC
    shows '#found' '1 function in 300 call paths: 180 µs of self time, 45.0% of the whole'
    shows "$NAMES" lock
    click '#relatives button' '296 more'
    assert_equal "$(in_page 'all(arguments[0]).length' "$(list Callers)")" 300
    press / 'step?[05]'
    assert_contains "$(texts '#found')" '18 functions in 18 call paths: 7.20 µs'
    press Escape '/step29*/lock'
    assert_contains "$(texts '#found')" '1 function in 11 call paths'
    press Escape 'none[z-a]('
    shows "$NAMES" ''
    assert_contains "$(texts '#found')" 'No region matches “none[z-a](”.'
    press Enter Down End Enter / Escape
    shows "#found, $CHOSEN_ROW .name" lock
}

@test "page: random searches find what the shell's globs do" {
    local names=({a,b}{a,b,.}{,a,+,b.}) pieces=(a b . + '?' '*' '*' '[ab]' '[!a]')
    local patterns=() expected=() pattern name count
    { echo '0 / 1 1000 1 1 1' && printf '0 /%s 1 10 10 1 1\n' "${names[@]}"; } | result a/1
    trap - DEBUG
    RANDOM=11
    for _ in {1..60}; do
        pattern='' count=0
        for ((i = RANDOM % 4; i >= 0; i--)); do pattern+=${pieces[RANDOM % ${#pieces[@]}]}; done
        for name in "${names[@]}" '(thread)'; do
            # shellcheck disable=SC2053
            if [[ $name == $pattern || $name == *"$pattern"* ]]; then ((++count)); fi
        done
        patterns+=("$pattern") expected+=("$pattern=$count")
    done
    open_report out
    assert_equal "$(in_page '[...arguments].map((value) => {
        Object.assign(named("#search"), {value}).oninput();
        return `${value}=${parseInt(named("#found").textContent) || 0}`; }).join(" ")' "${patterns[@]}")" \
        "${expected[*]}"
}

@test "page: a row far down shows its details on the screen" {
    many_paths
    resize 1024 700
    open_report out
    in_page 'void (named("#table-scroller").scrollTop = 1e6)'
    in_page 'new Promise((done) => requestAnimationFrame(() => done()))'
    click "$NAMES" step300
    shows '#chosen-name' step300
    local in_sight='[...arguments].map((selector) => named(selector).getBoundingClientRect())
        .map(({top, bottom}) => top >= 0 && bottom <= innerHeight).join()'
    assert_equal "$(in_page "$in_sight" "$CHOSEN_ROW" '#chosen-name' '#chosen-figures')" true,true,true
    reload
    shows "$CHOSEN_ROW .name" step300
}

@test "page: the graph, the table and the callers work by keyboard, and keep the focus" {
    solver a/1
    open_report out
    press Tab Tab Tab
    assert_equal "$(focused)" flame
    press Home Down Right
    shows '#chosen-kind' 'Call path /fill'
    press Left Down Right Enter
    assert_equal "$(focused) $(frame_widths pack)" 'flame 100'
    press Up Escape
    assert_equal "$(focused) $(frame_widths solve) $(address)" 'flame 60 #path=/solve'

    press Tab Tab Tab Tab Tab
    assert_equal "$(focused)" regions
    press Down
    shows "$CHOSEN_ROW .name, #chosen-name" 'check|check'
    press Home Enter
    assert_equal "$(focused) $(address)" 'regions #function=copy&zoom=/solve/copy'
    press Escape Tab Tab Tab Enter
    assert_equal "$(focused) $(texts "$NAMES")" 'calls copy|check|fill|pack|(thread)|solve'
    press Tab Tab Tab Tab Tab Tab Tab Enter
    assert_equal "$(texts '#chosen-name') $(focused)" 'solve (thread)'

    click '#by-path'
    press Tab Tab Tab Home Down Down Down Down Left Left
    shows "$CHOSEN_ROW .name" solve
    press Left
    shows "$NAMES" '(thread)|fill|copy|solve'
    press Right Right
    assert_equal "$(focused) $(texts '#chosen-kind')" 'regions Call path /solve/copy'
}

@test "page: at 1,024 px no number is cut, and a long C++ name keeps its method" {
    local vector='std::vector<std::basic_string<char>>'
    local class="outer::inner::Container<std::allocator<std::list<std::unique_ptr<$vector>>>>"
    result a/1 <<<"0 / 1 9000 1000 123456789012345 987654321098765 0.5
0 /$class::insert($vector) 1234567890 5000 5000 123456789012 987654321098
0 /$class::operator<<($vector) 1 3000 3000 1 1
1 / 1 9000 9000 1 1"
    resize 1024 768
    open_report out
    assert_contains "$(texts "$NAMES")" '::insert(…)|'
    assert_contains "$(texts "$NAMES")" '::operator<<(…)'
    assert_contains "$(texts '#flame div')" '::insert(…)'
    assert_contains "$(texts '#chosen-name')" '::insert('
    assert_contains "$(texts '#chosen-counts')" 'hits 123.5 G 123.5 G loads 987.7 G'
    click summary 'Full name'
    shows '#full-name' "$class::insert($vector)"
    local headings='' cut='all("#regions :is(th, td, .name), #chosen td, #chosen, html").filter((each) =>
        each.scrollWidth > each.clientWidth || each.getBoundingClientRect().right >
        (each.closest("#table-scroller")?.getBoundingClientRect().right ?? innerWidth))
        .map((each) => each.textContent).join()'
    for _ in 1 2 3; do
        assert_equal "$(in_page "$cut")" ''
        headings+="$(texts '#regions th:not(:first-child)')|"
        click '#more-columns'
    done
    assert_contains "$headings" 'elapsed|calls|summed time|summed self|self%|max/mean|hits|loads|hit_ratio|'
}

@test "page: names are text, in the page and in its address" {
    local names=('</script><img src=x onerror="document.title=1">' '<!--<script>' 'a&b=#%2F+\/é;語' __proto__)
    shimmed "$PROGRAMS/reported" names "${names[@]}"
    open_report
    for name in "${names[@]}"; do
        in_page 'all("#regions td").find((cell) => cell.title === arguments[0]).click()' "$name"
        press / Escape Enter Enter
        reload
        shows '#missing, #chosen-name, #flame div:last-child' "$name|$name"
    done
    assert_equal "$(in_page 'all("img").length + " " + performance.getEntriesByType("resource").length')" '0 0'
}
