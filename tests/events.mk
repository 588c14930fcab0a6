# The assembler embeds these files, so the compiler does not know that they are dependencies.
$(BUILD)/obj/shim/events/presets.o: $(wildcard config/presets/*.ini)
$(BUILD)/obj/shim/events/known_cpus.o: $(wildcard config/events/*.txt)

# `make fuzz` runs libFuzzer on each parser and on the reader of stores; findings are left in $(BUILD)/fuzz.
FUZZ_SECONDS ?= 60
FUZZERS := event formula config store
FUZZ_CFLAGS = $(SANITIZE) -fsanitize=fuzzer-no-link -fno-inline

.PHONY: fuzz $(FUZZERS:%=fuzz-%) fuzzers

fuzz: $(FUZZERS:%=fuzz-%)

fuzzers:
	$(MAKE) BUILD=$(BUILD)/fuzz CC=clang CFLAGS='$(FUZZ_CFLAGS)' $(FUZZERS:%=$(BUILD)/fuzz/fuzz-%)

$(FUZZERS:%=fuzz-%): fuzz-%: fuzzers
	mkdir -p $(BUILD)/fuzz/corpus-$*
	$(BUILD)/fuzz/fuzz-$* -max_total_time=$(FUZZ_SECONDS) -timeout=20 -max_len=2048 -print_funcs=0 \
		-verbosity=0 -print_final_stats=1 -dict=tests/fuzz/words.dict -artifact_prefix=$(BUILD)/fuzz/ \
		$(BUILD)/fuzz/corpus-$* $(if $(filter config,$*),config)

# checked_arena.c replaces some of the arena's functions, which is why nothing is inlined.
$(BUILD)/fuzz-%: tests/fuzz/%.c tests/fuzz/checked_arena.c $(wildcard tests/fuzz/*.h) $(CORE)
	$(CC) $(PROJECT_CFLAGS) $(CFLAGS) -fsanitize=fuzzer -o $@ $(filter %.c,$^) $(CORE) $(INIH) \
		-lpfm -Wl,--allow-multiple-definition

$(addprefix $(BUILD)/tests/unit/,event_names formula plan): tests/fuzz/properties.h
$(BUILD)/tests/unit/store: tests/fuzz/damaged_store.h
