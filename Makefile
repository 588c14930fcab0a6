# regionstat: `make` builds the shim and the command into $(BUILD).

BUILD ?= build
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
PROJECT_CFLAGS := -std=gnu11 -D_GNU_SOURCE -Ishim -Iinclude $(WARNINGS) $(if $(WERROR),-Werror)
# Sums wrap, as the numbers in a damaged store may be anything.
PRODUCT_CFLAGS := $(PROJECT_CFLAGS) -fwrapv -fPIC -fvisibility=hidden -ffunction-sections -fdata-sections

# A static inih saves every process from loading one more library.
INIH := $(if $(filter /%,$(shell $(CC) $(CFLAGS) -print-file-name=libinih.a)),-l:libinih.a,-linih)

# Only its C++ demangler is linked in.
DEMANGLER := -liberty

# Before glibc 2.34 these are libraries of their own.
LIBC_PARTS := -Wl,--as-needed -ldl -lpthread

objects = $(patsubst %,$(BUILD)/obj/%.o,$(basename $(wildcard $(1:%=shim/%/*.[cS]) $(1:%=shim/%/*/*.c) \
	$(1:%=shim/%/*/*/*.c))))
CORE_OBJECTS := $(call objects,base events config counters regions store results functions/inspect) \
	$(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard shim/recorder/*.c))
SHIM_OBJECTS := $(filter-out $(CORE_OBJECTS),$(call objects,recorder runtime functions preload))
CONNECTOR_OBJECTS := $(call objects,connector)
CLI_OBJECTS := $(call objects,cli)
CORE := $(BUILD)/libcore.a

.PHONY: all arm64 arm64-test-programs clean help
.DELETE_ON_ERROR:

all: $(BUILD)/libregionstat.so $(BUILD)/libregionstat-connector.so $(BUILD)/regionstat

# -MT keeps the dependencies valid however BUILD is spelt next time.
$(BUILD)/obj/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(CC) $(PRODUCT_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -MT '$$(BUILD)/obj/$*.o' -c $< -o $@

$(BUILD)/obj/%.o: %.S Makefile
	@mkdir -p $(@D)
	$(CC) -Ishim -MMD -MP -c $< -o $@

# These run between a program's own instructions, with only the general registers saved.
$(patsubst %,$(BUILD)/obj/shim/functions/%.o,calls coroutines open_calls): \
	override CFLAGS += -mgeneral-regs-only -fno-builtin -fno-lto -fno-sanitize=all

$(CORE): $(CORE_OBJECTS)
	rm -f $@
	$(AR) qcs $@ $^

# Binding now keeps the dynamic linker, and its large stack frame, out of markers and handlers.
# Run as a program, the library is the recorder. An empty _fini would cost each exit a page fault.
$(BUILD)/libregionstat.so: $(SHIM_OBJECTS) $(CORE) shim/preload/exports.map
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -o $@ $(SHIM_OBJECTS) $(CORE) $(INIH) $(DEMANGLER) $(LIBC_PARTS) \
		-Wl,--version-script=shim/preload/exports.map,--gc-sections,-z,now,-z,defs,-z,nodelete \
		-Wl,--entry=program_main,-fini=none

$(BUILD)/libregionstat-connector.so: $(CONNECTOR_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -o $@ $^ $(LIBC_PARTS) -Wl,-z,now,-z,nodelete

# It exports one name, regionstat_command, by which the shim knows never to measure it.
$(BUILD)/regionstat: $(CLI_OBJECTS) $(CORE)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(INIH) $(DEMANGLER) -lcsv -lm $(LIBC_PARTS) \
		-Wl,--gc-sections,--export-dynamic,--exclude-libs,ALL

# What .incbin embeds, which -MMD does not see.
$(BUILD)/obj/shim/cli/render/html.o: $(wildcard shim/cli/render/page/*)

# Against the libraries of the emulated machine, which `scripts/pmu-vm setup` fetches.
ARM64 = BUILD=$(BUILD)/arm64 AR=aarch64-linux-gnu-ar \
	CC="aarch64-linux-gnu-gcc --sysroot=$$(scripts/pmu-vm sysroot)"

arm64:
	scripts/pmu-vm sysroot >/dev/null 2>&1 || scripts/pmu-vm setup
	$(MAKE) $(ARM64) all

arm64-test-programs: arm64
	$(MAKE) $(ARM64) test-programs

clean:
	rm -rf $(BUILD)

help:
	@printf '  %-16s%s\n' \
		all 'the shim and the command, in $(BUILD)' \
		install 'into PREFIX ($(PREFIX)), under DESTDIR if that is set' \
		uninstall 'remove what install put there' \
		'dist, deb, man' 'a source tarball, a Debian package, the man pages' \
		arm64 'cross-build into $(BUILD)/arm64' \
		bench 'time the markers beside PAPI' \
		'stress, fuzz' 'the long tests; scripts/test runs the others' \
		clean 'remove $(BUILD)'

include scripts/packaging/packaging.mk
-include $(wildcard tests/*.mk tests/*/*.mk)
-include $(patsubst %.o,%.d,$(CORE_OBJECTS) $(SHIM_OBJECTS) $(CONNECTOR_OBJECTS) $(CLI_OBJECTS))
