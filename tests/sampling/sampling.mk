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
