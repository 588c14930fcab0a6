# With lines, whatever CFLAGS says.
SAMPLED_FLAGS = $(PROJECT_CFLAGS) -O2 -g $(LDFLAGS) -Wl,-z,now
SAMPLED := $(addprefix $(BUILD)/tests/programs/,sampled plugin_first.so plugin_second.so)

test-programs: $(SAMPLED)

$(BUILD)/tests/programs/sampled: tests/sampling/sampled.c tests/sampling/spin.h \
		$(wildcard tests/programs/*.h include/*.h)
	@mkdir -p $(@D)
	$(CC) $(SAMPLED_FLAGS) -pthread -o $@ $< -ldl

$(BUILD)/tests/programs/plugin_%.so: tests/sampling/plugin.c tests/sampling/spin.h
	@mkdir -p $(@D)
	$(CC) $(SAMPLED_FLAGS) -DNAME=in_$*_plugin -fPIC -shared -o $@ $<

$(BUILD)/tests/unit/samples: tests/unit/samples.c $(wildcard tests/unit/*.h) \
	$(patsubst %,$(BUILD)/obj/shim/recorder/server/sampling/%.o,address_space code_object perf_map \
		process_user) \
	$(BUILD)/obj/shim/cli/read/sample_file.o $(CORE)
	@mkdir -p $(@D)
	$(CC) $(PROJECT_CFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $(filter-out %.h,$^) $(INIH) $(DEMANGLER) -lcsv -lm $(LIBC_PARTS)
