# The programs that the Bats suites drive, and the unit tests.

TEST_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/programs/*.c))
TEST_PROGRAMS += $(BUILD)/tests/programs/libearly.so $(BUILD)/tests/programs/liblater.so
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*.c))
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all

.PHONY: test-programs unit-tests sanitized-unit-tests

test-programs: $(TEST_PROGRAMS)
unit-tests: $(UNIT_TESTS)

sanitized-unit-tests:
	$(MAKE) BUILD=$(BUILD)/sanitized CFLAGS='$(SANITIZE)' unit-tests

$(BUILD)/tests/programs/%: tests/programs/%.c $(wildcard tests/programs/*.h include/*.h)
	@mkdir -p $(@D)
	$(CC) $(PROJECT_CFLAGS) $(CFLAGS) $(LDFLAGS) -pthread -Wl,-z,now -o $@ $<

# It speaks the recorder's protocol.
$(BUILD)/tests/programs/intruder: tests/programs/intruder.c $(CORE)
	@mkdir -p $(@D)
	$(CC) $(PROJECT_CFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $^ -Wl,--gc-sections

$(BUILD)/tests/programs/lib%.so: tests/libraries/%.c $(wildcard tests/programs/*.h include/*.h)
	@mkdir -p $(@D)
	$(CC) $(PROJECT_CFLAGS) $(CFLAGS) $(LDFLAGS) -pthread -fPIC -shared -Wl,-z,now -o $@ $<

$(BUILD)/tests/unit/%: tests/unit/%.c $(wildcard tests/unit/*.h) $(CORE)
	@mkdir -p $(@D)
	$(CC) $(PROJECT_CFLAGS) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $< $(CORE) $(INIH) -lm
