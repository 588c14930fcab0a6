/* What a binary's unwind tables say of an address. */
#pragma once

#include "functions/inspect/binary.h"

/* Where the function that holds `address` starts. */
bool frames_find_start(const struct binary *binary, uint64_t address, uint64_t *start);
/* Of the function that starts at `address`; 0 if there is none. */
uint32_t frames_function_size(const struct binary *binary, uint64_t address);

/*
 * Whether code that starts at `address` already has a frame on the stack. Then it is a piece of a
 * function, whatever its symbol is called, and no return address lies where a callee's would.
 */
bool frames_show_fragment(const struct binary *binary, uint64_t address);
