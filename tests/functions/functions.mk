# The one unit test that demangles.
$(BUILD)/tests/unit/function_names: INIH += $(DEMANGLER)

# The decoder is compared with Zydis, where that is installed.
$(BUILD)/tests/unit/x86_64_decode: INIH += $(filter /%,$(shell $(CC) -print-file-name=libZydis.so)) -ldl
