#!/usr/bin/env bats
# A newer CPU's events, from its vendor's JSON through scripts/event-table.py.

load helpers

setup() {
    need_command python3
    enter_scratch
    export REGIONSTAT_EVENT_TABLE=$PWD/table.txt
    # As Intel publishes it, with a byte order mark; perf's files are the bare list.
    printf '\xef\xbb\xbf' >core.json
    cat >>core.json <<'JSON'
{"Header": {"Version": "1"}, "Events": [
 {"EventName": "INST_RETIRED.ANY", "EventCode": "0x00", "UMask": "0x01"},
 {"EventName": "L1D.REPLACEMENT", "EventCode": "0x51", "UMask": "0x02", "UMaskExt": "0x01"},
 {"EventName": "NEW.STALLS", "EventCode": "0xA3", "UMask": "0x04", "CounterMask": "12", "Invert": "1",
  "MSRIndex": "0x00", "MSRValue": "0x00"},
 {"EventName": "OCR.READS.FAR", "EventCode": "0x2A, 0x2B", "UMask": "0x01", "MSRIndex": "0x1a6,0x1a7",
  "MSRValue": "0x10001"},
 {"EventName": "UNC_M_CAS", "EventCode": "0x05", "Unit": "iMC"}]}
JSON
}

make_table() {
    "$ROOT/scripts/event-table.py" "$@" >table.txt
}

encodings() {
    "$REGIONSTAT" explain "$@" | grep -o 'config1\?=0x[0-9a-f]* ' | xargs
}

@test "event table: its names, and the presets of the CPU that it is like, have its codes" {
    make_table --name next --id intel/6/fe --like gnr core.json
    assert_equal "$(encodings --cpu next inst_retired.any new.stalls OCR.READS.FAR PAPI_L1_DCM)" \
        "config=0xc0 config=0xc8004a3 config=0x12a config1=0x10001 config=0x10000000251"
    # A part that the list lacks is not taken from the other CPU.
    run -1 "$REGIONSTAT" explain --cpu intel/6/fe/1 PAPI_L2_DCM
    assert_contains "$output" "not defined for next"
    assert_equal "$(encodings --cpu gnr PAPI_L1_DCM)" config=0x151
    run -0 "$REGIONSTAT" list --cpu next 'new*'
    assert_contains "$output" NEW:STALLS
    run -0 "$REGIONSTAT" check --cpu next -e NEW.STALLS
    assert_contains "$output" "8 general"
}

@test "event table: a hybrid CPU, from a file for each kind of core" {
    echo '[{"EventName": "NEW.STALLS", "EventCode": "0x71"}]' >atom.json
    make_table --name next --id intel/6/fe --like mtl_rwc+mtl_cmt --atom atom.json core.json
    assert_equal "$(encodings --cpu next new.stalls cpu_atom/new.stalls/)" \
        "config=0xc8004a3 config=0x71 config=0x71"
}

@test "event table: Arm's lists refer to the architecture's, and AMD's codes have 12 bits" {
    mkdir -p arm64/arm/next
    echo '[{"EventName": "STALL", "EventCode": "0x3C"}]' >arm64/recommended.json
    echo '[{"ArchStdEvent": "STALL"}, {"EventName": "OWN", "EventCode": "0x8123"}]' >arm64/arm/next/a.json
    make_table --name next --id arm/41/dff --like armv8 arm64/arm/next
    assert_equal "$(encodings --cpu next stall own)" "config=0x3c config=0x8123"
    echo '[{"EventName": "de.x", "EventCode": "0x1a0", "UMask": "0x1e"}]' >amd.json
    make_table --name next --id amd/1b/0 --like zen5 amd.json
    assert_equal "$(encodings --cpu next de.x)" config=0x100001ea0
}

@test "event table: the shim takes it for this machine, by its id, from a config saved with CRLF" {
    local id
    id=$(REGIONSTAT_EVENT_TABLE='' "$REGIONSTAT" check | sed -n 's/.*, id //p')
    [[ $id != arm/* ]] || skip "the list is for x86"
    make_table --name next --id "$id" --like "${id%%/*}" core.json
    sed -i 's/$/\r/' table.txt
    printf '[counters]\r\nevent_table = %s\r\nevents = new.stalls\r\n' "$PWD/table.txt" >job.ini
    unset REGIONSTAT_EVENT_TABLE
    REGIONSTAT_CONFIG=job.ini shimmed /bin/true
    assert_contains "$(cat regionstat.out/*/*.ini)" "config=0xc8004a3"
    assert_equal "$(encodings -c job.ini new.stalls)" config=0xc8004a3
}

@test "event table: bad input is refused with the reason" {
    run -2 "$REGIONSTAT" list
    assert_contains "$output" "cannot read the event table $PWD/table.txt: No such file"
    cp core.json table.txt
    run -125 "$REGIONSTAT" run true
    assert_contains "$output" "is no event table from event-table.py"
    make_table --name next --id intel/6/fe --like zen5 core.json
    run -2 "$REGIONSTAT" explain cycles
    assert_contains "$output" "no CPU 'zen5' to be like"
    echo '[{' >broken.json
    run -1 make_table --name next --id intel/6/fe --like gnr broken.json
    assert_contains "$output" "broken.json is not JSON"
    run -2 make_table --name next --id GenuineIntel-6-FE --like gnr core.json
    assert_contains "$output" "--id takes the form intel/6/8f"
}
