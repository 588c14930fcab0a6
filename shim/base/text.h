/* Formatting that is async-signal-safe and the same in every locale. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { TEXT_MOST_DIGITS = 20 };

/* With a descriptor, a full buffer is written out; without one, the text is cut short. */
struct text {
    char *data;
    size_t length;
    size_t capacity;
    uint64_t flushed; /* the file offset of data[0] */
    int fd;
    int error; /* the first errno; ENAMETOOLONG if the text was cut short */
};

struct text text_in(char *buffer, size_t size);
struct text text_to_file(char *buffer, size_t size, int fd);
#define TEXT_IN(array) text_in(array, sizeof(array))

/* Ends the text with a NUL and returns it. */
const char *text_string(struct text *text);
/* Returns 0, or the first errno of any write. */
int text_flush(struct text *text);

static inline uint64_t text_position(const struct text *text)
{
    return text->flushed + text->length;
}

/* Takes back all that was added from that position on. */
void text_truncate(struct text *text, uint64_t position);

void text_add_bytes(struct text *text, const char *bytes, size_t length);
void text_add(struct text *text, const char *string);
void text_add_char(struct text *text, char character);
void text_add_unsigned(struct text *text, uint64_t value);
/* For a caller that has made sure of room for TEXT_MOST_DIGITS. Returns the end. */
char *text_spell_unsigned(char *start, uint64_t value);
void text_add_padded(struct text *text, uint64_t value, unsigned digits);
/* A finite value, to nine significant digits or as a whole number, whichever is longer. */
void text_add_decimal(struct text *text, double value);

/* Adds each string of a NULL-terminated array. */
void text_add_all(struct text *text, const char *const strings[]);
#define STRINGS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define TEXT_ADD(text, ...) text_add_all(text, STRINGS(__VA_ARGS__))

/* The length of the well-formed UTF-8 character that starts `string`, or 0 if there is none. */
size_t text_character_length(const char *string);
void text_add_hex_escape(struct text *text, char byte);
/* Adds `string` with \xNN for control characters, ill-formed UTF-8 and the bytes in `also`. */
void text_add_printable(struct text *text, const char *string, const char *also);

/* strcmp() for qsort() and bsearch() over an array of strings. */
int compare_strings(const void *left, const void *right);

/* strerror() that, from glibc 2.32, neither translates nor allocates. */
const char *text_of_errno(int error);
