#!/usr/bin/env python3
"""Turns vendors' JSON event lists into regionstat's table of names and codes.

For a CPU that regionstat does not know, from a folder of perf's pmu-events or Intel's files:

    event-table.py --name cwf --id intel/6/dd --like srf clearwaterforest/ >cwf.txt
    export REGIONSTAT_EVENT_TABLE=$PWD/cwf.txt

For the built-in table, from the tarball in Debian's linux-source-6.12 or an unpacked tree:

    event-table.py --linux /usr/src/linux-source-6.12.tar.xz >config/events/names.txt
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Iterator

Entry = dict[str, str]
Code = tuple[int, int]  # perf_event_attr's config and config1
Events = dict[str, Code]

FORMAT = """\
# A name is an unindented line and one of the endings below it. Each ending has config[:config1]
# in hex, then the CPUs that have that code. The unindented lines are in byte order.
"""
CREDIT = """\
# Names and codes of core events, made by scripts/event-table.py. Do not edit.
# They are from tools/perf/pmu-events in {source}, to which Intel, AMD, Arm, Ampere,
# Cavium, Fujitsu and HiSilicon contribute their lists. cpus.txt names the CPUs.
"""

# Where x86's event select register keeps each field.
SHIFTS = {"UMask": 8, "EdgeDetect": 18, "AnyThread": 21, "Invert": 23, "CounterMask": 24,
          "Equal": 36, "UMaskExt": 40}

# Intel lists its fixed counters under pseudo-codes, which Linux does not take on every core.
FIXED_COUNTERS = {"INST_RETIRED.ANY": 0xC0, "CPU_CLK_UNHALTED.THREAD": 0x3C,
                  "CPU_CLK_UNHALTED.CORE": 0x3C, "CPU_CLK_UNHALTED.THREAD_ANY": 0x20003C,
                  "CPU_CLK_UNHALTED.REF": 0x300}

# For CPUs that have no list: a list to take codes from, and the names that hold for them too.
AMD_NAMES = "EX_RET_(INSTR|OPS|BRN|BRN_MISP)|LS_NOT_HALTED_CYC"
ARCHITECTURAL = {
    "intel": ("sapphirerapids", r"INST_RETIRED\.ANY(_P)?|CPU_CLK_UNHALTED\.(THREAD(_P)?|REF_TSC)"
              r"|LONGEST_LAT_CACHE\..*|BR_(INST|MISP)_RETIRED\.ALL_BRANCHES"),
    "amd": ("amdzen5", AMD_NAMES),
    "zen6": ("amdzen5", AMD_NAMES + r"|DE_NO_DISPATCH_PER_SLOT\..*|DE_SRC_OP_DISP\.ALL"),
}

# An Arm core says which of the codes below this it has, so these need no list.
ARM_COMMON_EVENTS = 0x40


def entries_in(path: Path) -> Iterator[Entry]:
    for file in sorted(path.glob("*.json")) if path.is_dir() else [path]:
        try:
            contents = json.loads(file.read_bytes())
        except ValueError as error:
            raise ValueError(f"{file} is not JSON: {error}") from None
        listed = contents.get("Events", []) if isinstance(contents, dict) else contents
        for entry in listed if isinstance(listed, list) else []:
            if isinstance(entry, dict):
                yield {key: str(value) for key, value in entry.items()}


def number(entry: Entry, key: str) -> int:
    """An off-core event lists a code for each of two registers. Linux wants the first."""
    text = entry.get(key, "").split(",")[0].strip().lower() or "0"
    return int(text, 16 if text.startswith("0x") else 10)


def code_of(name: str, entry: Entry, vendor: str) -> Code:
    config = number(entry, "EventCode")
    if vendor == "arm":
        return config, 0
    config = config & 0xFF | config >> 8 << 32
    for key, shift in SHIFTS.items():
        config |= number(entry, key) << shift
    extra = number(entry, "MSRValue") if number(entry, "MSRIndex") else 0
    return FIXED_COUNTERS.get(name, config), extra


def events_in(path: Path, vendor: str, unit: str = "cpu") -> Events:
    """Arm's lists refer to the architecture's, in a folder above."""
    standard = {entry.get("EventName", "").upper(): entry
                for folder in path.resolve().parents if (folder / "recommended.json").exists()
                for entry in entries_in(folder)} if vendor == "arm" else {}
    events = {}
    for entry in entries_in(path):
        entry = standard.get(entry.get("ArchStdEvent", "-").upper(), {}) | entry
        name = entry.get("EventName", "").upper()
        # Some of Intel's own off-core names are lists of terms, with the same event beside them.
        if entry.get("Unit", "cpu") == unit and re.fullmatch(r"\w+(\.\w+)*", name, re.ASCII):
            try:
                events[name] = code_of(name, entry, vendor)
            except ValueError as error:
                raise ValueError(f"{name} in {path}: {error}") from None
    return events


def table_of(cpus: dict[str, Events]) -> str:
    heads: dict[str, dict[tuple[str, Code], list[str]]] = defaultdict(lambda: defaultdict(list))
    for cpu, events in cpus.items():
        for name, code in events.items():
            head, _, ending = name.rpartition(".") if "." in name else (name, "", "")
            heads[head][ending, code].append(cpu)
    lines = []
    for head in sorted(heads):
        lines.append(head)
        for (ending, (config, extra)), owners in sorted(heads[head].items()):
            lines.append(f" .{ending} {config:x}{f':{extra:x}' if extra else ''} {' '.join(owners)}")
    return "\n".join(lines) + "\n"


def built_in_table(tree: Path, source: str) -> str:
    arch = tree / "tools/perf/pmu-events/arch"
    folders = {path.name: path for path in [*arch.glob("x86/*"), *arch.glob("arm64/*/*")]}
    common = {name: code for name, code in
              events_in(arch / "arm64/common-and-microarch.json", "arm").items()
              if code[0] < ARM_COMMON_EVENTS}
    cpus = {}
    for line in (Path(__file__).parent / "../config/events/cpus.txt").read_text().splitlines():
        if not line or line.startswith("#"):
            continue
        names, _, _, ids, listed = line.split()[:5]
        cpu, vendor = names.split(",")[0], ids.split("/")[0]
        folder, _, unit = listed.partition(":")
        if cpu in ARCHITECTURAL:
            folder, pattern = ARCHITECTURAL[cpu]
            cpus[cpu] = {name: code for name, code in events_in(folders[folder], vendor).items()
                         if re.fullmatch(pattern, name)}
        elif folder == "architectural":
            cpus[cpu] = common
        elif folder != "-":
            cpus[cpu] = events_in(folders[folder], vendor, unit or "cpu")
            # A few of Arm's lists have only the core's own events.
            if vendor == "arm" and "INST_RETIRED" not in cpus[cpu]:
                cpus[cpu] = common | cpus[cpu]
    return CREDIT.format(source=source) + FORMAT + table_of(cpus)


def from_linux(path: Path) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        if not path.is_dir():
            subprocess.run(["tar", "-xf", path, "-C", scratch, "--strip-components=1", "--wildcards",
                            "--no-wildcards-match-slash", "*/Makefile", "*/tools/perf/pmu-events"],
                           check=True)
            path = Path(scratch)
        version = re.findall(r"^(?:VERSION|PATCHLEVEL|SUBLEVEL) = (\d+)$",
                             (path / "Makefile").read_text(), re.MULTILINE)
        return built_in_table(path, "Linux " + ".".join(version))


def users_table(options: argparse.Namespace) -> str:
    name, vendor = options.name, options.id.split("/")[0]
    big: Events = {}
    small: Events = {}
    for path in options.lists:
        big |= events_in(path, vendor) | events_in(path, vendor, "cpu_core")
        small |= events_in(path, vendor, "cpu_atom")
    for path in options.atom:
        small |= events_in(path, vendor)
    if not big:
        raise ValueError("the lists have no core events")
    if bool(small) != ("+" in options.like):
        raise ValueError("--like takes two names, as mtl_rwc+mtl_cmt, if and only if the lists "
                         "have E-cores' events")
    if not small:
        return f"{name} {options.like} - {options.id} own {name}\n" + FORMAT + table_of({name: big})
    like_big, _, like_small = options.like.partition("+")
    return (f"{name} {name}_core+{name}_atom - {options.id} - {name}\n"
            f"{name}_core {like_big} - {vendor} own {name} P-core\n"
            f"{name}_atom {like_small} - {vendor} own {name} E-core\n"
            + FORMAT + table_of({f"{name}_core": big, f"{name}_atom": small}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("lists", nargs="*", type=Path, help="JSON files, or folders of them")
    parser.add_argument("--name", help="what to call the CPU, as for --cpu")
    parser.add_argument("--id", help="the CPU's id, which 'regionstat check' prints")
    parser.add_argument("--like", help="the known CPU whose presets it gets; intel, amd or armv8 "
                        "for the architectural ones; two for a hybrid, as mtl_rwc+mtl_cmt")
    parser.add_argument("--atom", action="append", type=Path, default=[], metavar="LIST",
                        help="the E-cores' list, where that is a file of its own")
    parser.add_argument("--linux", type=Path, metavar="SOURCE", help="make the built-in table")
    options = parser.parse_args()
    if not options.linux:
        if not (options.lists and options.name and options.id and options.like):
            parser.error("give --name, --id, --like and the lists")
        if not re.fullmatch(r"[a-z][a-z0-9_]*", options.name):
            parser.error("--name takes lower-case letters, digits and '_'")
        if not re.fullmatch(r"(intel|amd|arm)(/[-,0-9a-f]+){2,3}", options.id):
            parser.error("--id takes the form intel/6/8f, amd/1a/2 or arm/41/d4f")
    try:
        sys.stdout.write(from_linux(options.linux) if options.linux else users_table(options))
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        sys.exit(f"{parser.prog}: {error}")


if __name__ == "__main__":
    main()
