#include "base/text.h"

#include <endian.h>
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/file.h"
#include "base/system_call.h"

struct text text_to_file(char *buffer, size_t size, int fd)
{
    return (struct text){.data = buffer, .capacity = size - 1, .fd = fd};
}

struct text text_in(char *buffer, size_t size)
{
    return text_to_file(buffer, size, -1);
}

const char *text_string(struct text *text)
{
    text->data[text->length] = '\0';
    return text->data;
}

int text_flush(struct text *text)
{
    if (!text->error)
        text->error = -file_write_all(text->fd, text->data, text->length);
    text->flushed += text->length;
    text->length = 0;
    return text->error;
}

void text_truncate(struct text *text, uint64_t position)
{
    if (position < text->flushed) {
        text->flushed = position;
        if (system_call(SYS_ftruncate, text->fd, position) != 0 ||
            system_call(SYS_lseek, text->fd, position, SEEK_SET) < 0)
            text->error = errno;
    }
    text->length = position - text->flushed;
}

void text_add_bytes(struct text *text, const char *bytes, size_t length)
{
    for (;;) {
        size_t part = MIN(length, text->capacity - text->length);
        memcpy(text->data + text->length, bytes, part);
        text->length += part;
        if (part == length)
            return;
        if (text->fd < 0) {
            text->error = ENAMETOOLONG;
            return;
        }
        text_flush(text);
        bytes += part;
        length -= part;
    }
}

void text_add(struct text *text, const char *string)
{
    text_add_bytes(text, string, strlen(string));
}

void text_add_char(struct text *text, char character)
{
    if (text->length < text->capacity)
        text->data[text->length++] = character;
    else
        text_add_bytes(text, &character, 1);
}

void text_add_all(struct text *text, const char *const strings[])
{
    for (; *strings; strings++)
        text_add(text, *strings);
}

/* The eight digits of a value below 10^8, one to a byte, with the first in the lowest. */
ALWAYS_INLINE uint64_t eight_digits(uint64_t value)
{
    uint64_t fours = value / 10000 | value % 10000 << 32;
    uint64_t hundreds = (fours * 10486 >> 20) & UINT64_C(0x0000007f0000007f); /* each / 100 */
    uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
    uint64_t tens = (twos * 103 >> 10) & UINT64_C(0x000f000f000f000f); /* each / 10 */
    return tens | (twos - 10 * tens) << 8;
}

/* It always writes eight bytes. */
ALWAYS_INLINE char *spell_digits(char *start, uint64_t digits, size_t skipped)
{
    uint64_t characters = htole64((digits | UINT64_C(0x3030303030303030)) >> CHAR_BIT * skipped);
    memcpy(start, &characters, sizeof(characters));
    return start + sizeof(characters) - skipped;
}

ALWAYS_INLINE char *spell_leading_digits(char *start, uint64_t value)
{
    uint64_t digits = eight_digits(value);
    return spell_digits(start, digits,
                        (size_t)__builtin_ctzll(digits | UINT64_C(1) << 56) / CHAR_BIT);
}

/* A result is mostly numbers, and a loop over their digits would mispredict at each one's end. */
char *text_spell_unsigned(char *start, uint64_t value)
{
    const uint64_t block = 100000000;
    if (value < block)
        return spell_leading_digits(start, value);
    uint64_t upper = value / block;
    if (upper < block)
        start = spell_leading_digits(start, upper);
    else
        start = spell_digits(spell_leading_digits(start, upper / block),
                             eight_digits(upper % block), 0);
    return spell_digits(start, eight_digits(value % block), 0);
}

void text_add_padded(struct text *text, uint64_t value, unsigned digits)
{
    char buffer[TEXT_MOST_DIGITS];
    size_t length = (size_t)(text_spell_unsigned(buffer, value) - buffer);
    for (; digits > length; digits--)
        text_add_char(text, '0');
    text_add_bytes(text, buffer, length);
}

void text_add_unsigned(struct text *text, uint64_t value)
{
    text_add_padded(text, value, 1);
}

/* For 1e-9 <= value < 1e18, or 0. */
static void add_without_exponent(struct text *text, double value)
{
    unsigned decimals = 0;
    uint64_t scale = 1;
    for (; value > 0 && value * (double)scale < 1e8; decimals++)
        scale *= 10;
    uint64_t scaled = ((uint64_t)(2 * value * (double)scale) + 1) / 2;
    uint64_t fraction = scaled % scale;
    text_add_unsigned(text, scaled / scale);
    if (fraction == 0)
        return;
    for (; fraction % 10 == 0; decimals--)
        fraction /= 10;
    text_add_char(text, '.');
    text_add_padded(text, fraction, decimals);
}

void text_add_decimal(struct text *text, double value)
{
    if (value < 0) {
        text_add_char(text, '-');
        value = -value;
    }
    if (value == 0 || (value >= 1e-9 && value < 1e18)) {
        add_without_exponent(text, value);
        return;
    }
    bool small = value < 1;
    unsigned exponent = 0;
    for (; small ? value < 1 : value >= 10; exponent++)
        value = small ? value * 10 : value / 10;
    add_without_exponent(text, value);
    text_add(text, small ? "e-" : "e+");
    text_add_unsigned(text, exponent);
}

/* mbrtowc() would answer for the program's locale, and is not async-signal-safe. */
size_t text_character_length(const char *string)
{
    const unsigned char *bytes = (const unsigned char *)string;
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xc2 || bytes[0] > 0xf4)
        return 0;
    size_t length = 2 + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
    uint32_t code = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3f);
    }
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code < smallest[length] || code > 0x10ffff || surrogate ? 0 : length;
}

void text_add_hex_escape(struct text *text, char byte)
{
    static const char digits[] = "0123456789abcdef";
    char escape[] = {'\\', 'x', digits[(unsigned char)byte >> 4], digits[byte & 15]};
    text_add_bytes(text, escape, sizeof(escape));
}

static bool is_control(const char *character)
{
    const unsigned char *bytes = (const unsigned char *)character;
    return bytes[0] < 0x20 || bytes[0] == 0x7f || (bytes[0] == 0xc2 && bytes[1] < 0xa0);
}

void text_add_printable(struct text *text, const char *string, const char *also)
{
    for (const char *end = string + strcspn(string, also), *at = string;;) {
        size_t length = at < end ? text_character_length(at) : 0;
        if (length > 0 && !is_control(at)) {
            at += length;
            continue;
        }
        text_add_bytes(text, string, (size_t)(at - string));
        if (!*at)
            return;
        text_add_hex_escape(text, *at);
        string = ++at;
        if (at > end)
            end = at + strcspn(at, also);
    }
}

int compare_strings(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

const char *text_of_errno(int error)
{
#if __GLIBC_PREREQ(2, 32)
    const char *description = strerrordesc_np(error);
#else
    const char *description = strerror(error);
#endif
    return description ? description : "Unknown error";
}
