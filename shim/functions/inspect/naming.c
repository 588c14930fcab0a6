#include "functions/inspect/naming.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

#include "base/spelling.h"
#include "base/text.h"
#include "events/name_list.h"

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Whether the word of `length` bytes is one of `words`, which has a space around each. */
static bool is_among(const char *word, size_t length, const char *words)
{
    for (const char *at = words + 1; (at = memmem(at, strlen(at), word, length)); at++) {
        if (at[-1] == ' ' && at[length] == ' ')
            return true;
    }
    return false;
}

/* What target_clones and the target attribute append: an extension, a CPU, or arm64's _M list. */
static bool is_target(const char *suffix)
{
    static const char starts[][sizeof("default")] = {
        "default", "arch_", "_M",  "avx",  "sse",    "ssse3",  "fma",     "bmi",
        "mmx",     "aes",   "xop", "gfni", "popcnt", "pclmul", "vpclmul", "cmov"};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        if (starts_with(suffix, starts[i]))
            return true;
    }
    return false;
}

/* GCC names a coroutine's body after its frame's type, whose name is the coroutine's symbol. */
static void keep_name_of_frame(char *symbol)
{
    char *end = strstr(symbol, ".Frame");
    for (char *digit = symbol; end && digit < end; digit++) {
        char *name = digit;
        if (strchr(DIGITS, *digit) &&
            strtoul(digit, &name, 10) == (size_t)(end - name) + strlen(".Frame")) {
            *end = '\0';
            memmove(symbol, name, strlen(name) + 1);
            return;
        }
    }
}

/* Takes off what compilers append to a function's copies and pieces. */
static enum symbol_role strip_suffixes(char *symbol)
{
    static const char clones[] = " isra constprop lto_priv localalias clone llvm __uniq specialized"
                                 " argelim argprom ifunc part cold ";
    static const char resumptions[] = " actor resume destroy cleanup ";
    if (strstr(symbol, ".cold") || strstr(symbol, ".__part.") || strstr(symbol, ".warm") ||
        word_ends_with(symbol, ".eh") || word_ends_with(symbol, ".resolver"))
        return ROLE_NONE;
    if (strstr(symbol, "._omp_fn.") || strstr(symbol, ".omp_outlined") ||
        starts_with(symbol, ".omp_task"))
        return ROLE_OUTLINED;
    enum symbol_role role = strstr(symbol, ".part.") ? ROLE_PART : ROLE_ENTRY;
    for (char *dot; (dot = strrchr(symbol, '.')) && dot > symbol && dot[1]; *dot = '\0') {
        size_t length = strlen(dot + 1);
        if (starts_with(symbol, "_Z") && is_among(dot + 1, length, resumptions))
            role = ROLE_RESUMPTION;
        else if (strspn(dot + 1, DIGITS) < length && !is_among(dot + 1, length, clones) &&
                 !is_target(dot + 1))
            break;
    }
    if (role == ROLE_RESUMPTION)
        keep_name_of_frame(symbol);
    return role;
}

static void add_demangled(const char *piece, size_t length, void *text)
{
    text_add_bytes(text, piece, length);
}

static void remove_tags(char *name, const char *opening)
{
    for (char *tag, *end; (tag = strstr(name, opening)) && (end = strchr(tag, ']'));)
        memmove(tag, end + 1, strlen(end + 1) + 1);
}

/* A suffix that is left is kept as it is. */
static bool demangle(char *symbol, int options, char out[LONGEST_NAME])
{
    char *suffix = strchr(symbol, '.');
    if (suffix)
        *suffix = '\0';
    struct text text = text_in(out, LONGEST_NAME);
    bool done = cplus_demangle_v3_callback(symbol, options, add_demangled, &text);
    if (suffix) {
        *suffix = '.';
        text_add(&text, suffix);
    }
    text_string(&text);
    remove_tags(out, "[abi:");
    return done && !text.error;
}

/* rustc mangles a path as C++ does, with a last part that changes from build to build. */
static void strip_rust_hash(char *name)
{
    enum { HASH_DIGITS = 16 };
    char *colon = strrchr(name, ':');
    if (colon && colon > name && starts_with(colon - 1, "::h") &&
        strspn(colon + 2, DIGITS "abcdef") == HASH_DIGITS && !colon[2 + HASH_DIGITS])
        colon[-1] = '\0';
}

/* Leaves out template arguments and the anonymous namespace. */
static void make_bare(const char *name, char *bare)
{
    static const char anonymous[] = "(anonymous namespace)::";
    for (size_t depth = 0; *name;) {
        if (*name == 'o' && depth == 0 && starts_with(name, "operator")) {
            size_t length = cxx_operator_length(name);
            bare = mempcpy(bare, name, length);
            name += length + starts_with(name + length, " <");
        } else if (*name == '(' && starts_with(name, anonymous)) {
            name += strlen(anonymous);
        } else if (*name == '<' || depth > 0) {
            depth += *name == '<';
            depth -= *name++ == '>';
        } else {
            *bare++ = *name++;
        }
    }
    *bare = '\0';
}

/* gfortran's __m_MOD_p, flang's _QMmPp and Intel's m_mp_p_, or else a plain p_. */
static bool name_fortran(struct naming *naming)
{
    static const char forms[][2][8] = {{"__", "_MOD_"}, {"_QM", "P"}, {"", "_mp_"}};
    const char *symbol = naming->symbol;
    size_t length = strlen(symbol);
    bool underscored = length > 1 && symbol[length - 1] == '_' && !strpbrk(symbol, ".");
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        const char *module = symbol + strlen(forms[i][0]);
        const char *end = starts_with(symbol, forms[i][0]) ? strstr(module, forms[i][1]) : NULL;
        if (!end || (!*forms[i][0] && !underscored))
            continue;
        const char *procedure = end + strlen(forms[i][1]);
        *(char *)mempcpy(naming->bare, procedure, strlen(procedure) - !*forms[i][0]) = '\0';
        stpcpy(stpcpy(mempcpy(naming->name, module, (size_t)(end - module)), "::"), naming->bare);
        return true;
    }
    if (underscored)
        naming->bare[length - 1] = '\0';
    return underscored;
}

void naming_fill(struct naming *naming, const char *symbol)
{
    static const char scaffolding[] = " _start _init _fini frame_dummy register_tm_clones "
                                      "deregister_tm_clones __do_global_dtors_aux call_weak_fn "
                                      "_dl_relocate_static_pie ";
    size_t length = strcspn(symbol, "@");
    *(char *)mempcpy(naming->symbol, symbol, length < LONGEST_NAME ? length : LONGEST_NAME - 1) = 0;
    bool has_suffix = strchr(naming->symbol, '.');
    stpcpy(naming->clone, has_suffix ? naming->symbol : "");
    naming->role = has_suffix ? strip_suffixes(naming->symbol) : ROLE_ENTRY;
    if (strchr("_frdc", *symbol) && length > 0 && is_among(symbol, length, scaffolding))
        naming->role = ROLE_NONE;
    naming->signature[0] = '\0';
    naming->is_fortran = false;
    naming->is_cxx = starts_with(symbol, "_Z") && demangle(naming->symbol, DMGL_ANSI, naming->name);
    if (naming->is_cxx) {
        strip_rust_hash(naming->name);
        make_bare(naming->name, naming->bare);
        return;
    }
    stpcpy(naming->name, naming->symbol);
    stpcpy(naming->bare, naming->symbol);
    naming->is_fortran = name_fortran(naming);
}

/* The longest word of the name that mangling does not abbreviate. */
static const char *find_needle(struct arena *arena, const char *glob)
{
    static const char abbreviated[] = "std allocator basic_string basic_istream basic_ostream "
                                      "basic_iostream operator anonymous namespace lambda";
    const char *needle = NULL;
    if (strstr(glob, "oper") || strchr(glob, '\\'))
        return NULL;
    for (const char *at = glob; *at && !strchr("[<({ ", *at);) {
        size_t length = strspn(at, WORD_CHARACTERS);
        const char *word = arena_strndup(arena, at, length);
        if (!strstr(abbreviated, word) && (!needle || length > strlen(needle)))
            needle = word;
        /* Past a wildcard, a word may be a type among a template's arguments. */
        if (*at == '*' && !needle)
            return NULL;
        if (at[length] == '*' && needle)
            break;
        at += length ? length : 1;
    }
    return needle;
}

/* Parentheses also stand in template arguments, in scopes and in `operator()`. */
static bool ends_with_parameters(const char *glob)
{
    const char *closing = strrchr(glob, ')');
    if (!closing)
        return strchr(glob, '(') && !strstr(glob, "(anon");
    return !strpbrk(closing, ":>}#<") && !word_ends_with(glob, "operator()");
}

struct pattern pattern_parse(struct arena *arena, const char *text)
{
    struct pattern pattern = {.text = text, .excludes = *text == '!'};
    text += pattern.excludes;
    const char *at = strrchr(text, '@');
    char *glob = arena_strndup(arena, text, at ? (size_t)(at - text) : strlen(text));
    remove_tags(glob, "[abi:");
    remove_tags(glob, "[clone .");
    pattern.glob = word_trimmed(arena, glob, strlen(glob));
    if (!*pattern.glob)
        pattern.glob = "*";
    if (at && at[1])
        pattern.library = word_trimmed(arena, at + 1, strlen(at + 1));
    pattern.has_parameters = ends_with_parameters(pattern.glob);
    pattern.is_scoped = strstr(pattern.glob, "::") && !starts_with(pattern.glob, "::");
    if (starts_with(pattern.glob, "::"))
        pattern.glob += strlen("::");
    /* A return type may come first, and one such as `double` is mangled as a letter. */
    char after_first_name = pattern.glob[strcspn(pattern.glob, " *&<(")];
    if (!pattern.has_parameters || after_first_name == '<' || after_first_name == '(')
        pattern.needle = find_needle(arena, pattern.glob);
    pattern.program_only = !pattern.library && !pattern.glob[strspn(pattern.glob, "*")];
    return pattern;
}

/* Where the parenthesis opens that closes last; or else the first, which was left open. */
static size_t parameters_start(const char *glob)
{
    const char *closing = strrchr(glob, ')');
    size_t depth = 0;
    for (size_t at = closing ? (size_t)(closing - glob) + 1 : 0; at-- > 0;) {
        depth += glob[at] == ')';
        if (glob[at] == '(' && --depth == 0)
            return at;
    }
    return strcspn(glob, "(");
}

const char *pattern_bare(struct arena *arena, const struct pattern *pattern)
{
    const char *glob = pattern->glob;
    size_t length = pattern->has_parameters ? parameters_start(glob) : strlen(glob);
    char *bare = arena_alloc(arena, length + 1);
    make_bare(word_trimmed(arena, glob, length), bare);
    return bare;
}

/* libz, z, libz.so and libz.so.1 all name libz.so.1.2.13; libc does not name libcrypt. */
static bool names_file(const char *glob, const char *file_name)
{
    char stem[256];
    size_t length = strnlen(file_name, sizeof(stem) - 1);
    memcpy(stem, file_name, length);
    for (char *end = stem + length; end > stem; end--) {
        if (end < stem + length && *end != '.' && *end != '-')
            continue;
        *end = '\0';
        if (fnmatch(glob, stem, 0) == 0 ||
            (starts_with(stem, "lib") && fnmatch(glob, stem + strlen("lib"), 0) == 0))
            return true;
    }
    return false;
}

/* perf and /proc show libz.so.1.2.13, where the dynamic linker has loaded the link libz.so.1. */
static bool is_fuller_version(const char *typed, const char *file_name)
{
    const char *rest = starts_with(typed, file_name) ? typed + strlen(file_name) : "";
    return *rest == '.' && !rest[strspn(rest, "." DIGITS)];
}

bool pattern_covers(const struct pattern *pattern, const struct binary *binary)
{
    if (!pattern->library)
        return binary->is_program || !pattern->program_only;
    return fnmatch(pattern->library, binary->path, 0) == 0 ||
           names_file(basename(pattern->library), binary->file_name) ||
           is_fuller_version(basename(pattern->library), binary->file_name);
}

bool pattern_may_match(const struct pattern *pattern, const char *symbol)
{
    bool is_cxx = symbol[0] == '_' && symbol[1] == 'Z';
    return !pattern->needle || (is_cxx ? strstr : strcasestr)(symbol, pattern->needle);
}

/* `operator[]` and `operator*` are names before they are globs. */
static bool glob_matches(const char *glob, const char *name, int flags)
{
    const char *star = strchr(glob, '*');
    if (star ? !star[1] && word_ends_with(glob, "::operator*") : strstr(glob, "[]") != NULL)
        return strcmp(glob, name) == 0;
    return strcmp(glob, name) == 0 || fnmatch(glob, name, flags) == 0;
}

/* The name without its outermost scope, if the pattern has a scope that may be an inner one. */
static const char *next_scope(const struct pattern *pattern, const char *name)
{
    size_t length = strcspn(name, ":<(");
    return pattern->is_scoped && starts_with(name + length, "::") ? name + length + strlen("::")
                                                                  : NULL;
}

static bool matches_in_some_scope(const struct pattern *pattern, const char *name, int flags)
{
    while (name && !glob_matches(pattern->glob, name, flags))
        name = next_scope(pattern, name);
    return name != NULL;
}

static bool same_but_for_blanks(const char *one, const char *other)
{
    for (;; one++, other++) {
        one += strspn(one, BLANKS);
        other += strspn(other, BLANKS);
        if (*one != *other || !*one)
            return *one == *other;
    }
}

const char *naming_signature(struct naming *naming)
{
    if (naming->is_cxx && !naming->signature[0])
        demangle(naming->symbol, DMGL_ANSI | DMGL_PARAMS | DMGL_RET_DROP, naming->signature);
    return naming->is_cxx ? naming->signature : naming->name;
}

/* With parameters, a star may be a pointer's, so it is no wildcard. */
static bool is_signature(const struct pattern *pattern, const char *signature)
{
    while (signature && !same_but_for_blanks(pattern->glob, signature))
        signature = next_scope(pattern, signature);
    return signature != NULL;
}

/* nm -C and c++filt give a template's return type, and c++filt spells std::ostream out. */
static bool is_longer_signature(const struct pattern *pattern, struct naming *naming)
{
    static const int spellings[] = {0, DMGL_VERBOSE, DMGL_VERBOSE | DMGL_RET_DROP};
    char signature[LONGEST_NAME];
    for (size_t i = 0; naming->is_cxx && strchr(pattern->glob, '<') && i < COUNT_OF(spellings);
         i++) {
        if (demangle(naming->symbol, DMGL_ANSI | DMGL_PARAMS | spellings[i], signature) &&
            is_signature(pattern, signature))
            return true;
    }
    return false;
}

static const char *match_signature(const struct pattern *pattern, struct naming *naming)
{
    const char *signature = naming_signature(naming);
    return is_signature(pattern, signature) || is_longer_signature(pattern, naming) ? signature
                                                                                    : NULL;
}

static const char *match_function(const struct pattern *pattern, struct naming *naming)
{
    if (pattern->has_parameters)
        return match_signature(pattern, naming);
    const char *glob = pattern->glob;
    if (!naming->is_cxx && !naming->is_fortran)
        return glob_matches(glob, naming->name, 0) ? naming->name : NULL;
    int flags = naming->is_fortran ? FNM_CASEFOLD : 0;
    /* A glob is not to match the letters of the mangling by chance. */
    bool matches = matches_in_some_scope(pattern, naming->name, flags) ||
                   matches_in_some_scope(pattern, naming->bare, flags) ||
                   (*glob != '*' && glob_matches(glob, naming->symbol, 0));
    return matches ? naming->name : NULL;
}

const char *pattern_match(const struct pattern *pattern, struct naming *naming)
{
    const char *name = match_function(pattern, naming);
    bool may_name_clone = !name && *naming->clone && strchr(pattern->glob, '.');
    return may_name_clone && glob_matches(pattern->glob, naming->clone, 0) ? naming->clone : name;
}
