/* How many of a terminal's columns a printable text takes, and how to make it take fewer. */
#pragma once

#include "base/arena.h"

size_t text_width(const char *text);
/* With "..." in place of its middle, if it does not fit. */
const char *text_shortened(struct arena *arena, const char *text, size_t room);
/* As many bytes as fit, ending after one of `breaks` where there is one. */
size_t text_line_length(const char *text, size_t room, const char *breaks);
