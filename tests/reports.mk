# The unit tests of the command's own code link all of it but main().

COMMAND_TESTS := $(BUILD)/tests/unit/reader $(BUILD)/tests/unit/exact

$(COMMAND_TESTS): $(BUILD)/%: %.c $(wildcard tests/unit/*.h) $(filter-out %/main.o,$(CLI_OBJECTS)) $(CORE)
	@mkdir -p $(@D)
	$(CC) $(PROJECT_CFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $(filter-out %.h,$^) $(INIH) $(DEMANGLER) -lcsv -lm $(LIBC_PARTS)
