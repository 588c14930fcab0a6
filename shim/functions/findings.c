/*
 * The variable holds a key for the request, and then a record for each library:
 *
 *   /KEY,MATCHED,MAY_FIND_MORE[,ADDRESS,MOVED,TRAITS,HOOK,NAME]...=CHECK
 *
 * KEY stands for the very file, and CHECK for the record's text and the code that it would have
 * patched. Where either differs, or a library's findings are not this simple, it is examined anew.
 */
#include "functions/findings.h"

#include <sys/param.h>
#include <unistd.h>

#include "base/environment.h"
#include "base/file.h"
#include "base/hash_table.h"
#include "base/sandbox.h"
#include "base/spelling.h"
#include "base/text.h"
#include "functions/inspect/machine.h"
#include "results/run.h"

#define ENV_FINDINGS "REGIONSTAT_FINDINGS"
#define NAME_CHARACTERS WORD_CHARACTERS ":."

enum { LONGEST_FINDINGS = 3000 };

static struct text findings; /* without data while they are not in use */
static bool has_news;

/* Returns 0 if there is no such file. */
static uint64_t hash_of_file(const char *path)
{
    struct stat status;
    if (file_status_at(path, &status, 0) != 0)
        return 0;
    const uint64_t fields[] = {status.st_dev, status.st_ino, (uint64_t)status.st_size,
                               (uint64_t)status.st_ctim.tv_sec, (uint64_t)status.st_ctim.tv_nsec};
    return hash_add_text(hash_bytes((const char *)fields, sizeof(fields)), path);
}

static uint64_t key_of_request(const struct selection_request *request)
{
    /* A child on another host, or under another root, may have other debug files. */
    uint64_t key = hash_add_text(hash_of_file(DEBUG_FILES_BY_BUILD_ID), REGIONSTAT_VERSION);
    key = hash_add_text(key, environment_get(environ, ENV_INVOCATION));
    for (size_t i = 0; i < request->pattern_count; i++)
        key = hash_add_text(key, request->patterns[i].text);
    return key;
}

void findings_inherit(struct arena *scratch, const struct selection_request *request)
{
    if (request->pattern_count > FINDINGS_MOST_PATTERNS || sandbox_is_entered())
        return;
    findings = text_in(arena_alloc(scratch, LONGEST_FINDINGS), LONGEST_FINDINGS);
    text_add_unsigned(&findings, key_of_request(request));
    const char *inherited = environment_get(environ, ENV_FINDINGS);
    const char *records = inherited ? word_after(inherited, text_string(&findings)) : NULL;
    if (records && *records == '/')
        text_add(&findings, records);
}

void findings_hand_down(struct arena *lasting)
{
    if (has_news)
        environ = environment_with(lasting, environ, ENV_FINDINGS, text_string(&findings));
    findings_abandon();
}

void findings_abandon(void)
{
    findings = (struct text){0};
}

void findings_inquire(struct inquiry *inquiry, const struct object *object,
                      const struct selection_request *request)
{
    const struct dl_phdr_info *info = object->loaded;
    uint64_t file = findings.data && *info->dlpi_name ? hash_of_file(info->dlpi_name) : 0;
    inquiry->request = request;
    inquiry->key = 0;
    if (!file)
        return;
    inquiry->key = hash_mix(
        file, hash_bytes((const char *)info->dlpi_phdr, info->dlpi_phnum * sizeof(Elf64_Phdr)));
    for (size_t i = 0; i < request->pattern_count; i++)
        inquiry->matches_before[i] = request->patterns[i].matches;
}

static bool holds_code(const struct dl_phdr_info *info, uint64_t address, uint64_t size)
{
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &info->dlpi_phdr[i];
        uint64_t offset = address - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X && offset < segment->p_filesz)
            return size <= segment->p_filesz - offset;
    }
    return false;
}

/* Returns 0 if a function lies outside the object's code. */
static uint64_t check_of(const char *record, size_t length, const struct object *object,
                         struct function_list selection)
{
    uint64_t check = hash_bytes(record, length);
    for (const struct function *function = selection.functions;
         function < selection.functions + selection.count; function++) {
        size_t size = MAX(function->moved, MACHINE_JUMP_SIZE);
        if (!function->moved)
            continue;
        if (!holds_code(object->loaded, function->address, size))
            return 0;
        check = hash_mix(check, hash_bytes((const char *)(object->bias + function->address), size));
    }
    return check;
}

/* Each steps over the separator before its field. */
static uint64_t take_number(const char **at)
{
    uint64_t number = 0;
    for (*at += **at != '\0'; **at >= '0' && **at <= '9'; ++*at)
        number = 10 * number + (uint64_t)(**at - '0');
    return number;
}

static const char *take_name(struct arena *scratch, const char **at)
{
    const char *name = *at + (**at != '\0');
    *at = name + strcspn(name, ",=/");
    return *at > name ? arena_strndup(scratch, name, (size_t)(*at - name)) : NULL;
}

static bool recall_record(struct arena *scratch, const char *record,
                          const struct selection_request *request, struct object *object)
{
    const char *at = record;
    take_number(&at);
    uint64_t matched = take_number(&at);
    bool may_find_more = take_number(&at);
    struct function_list selection = {0};
    while (*at == ',') {
        struct function *function = ARENA_PUSH(scratch, selection.functions, selection.count);
        function->address = take_number(&at);
        function->moved = (uint32_t)take_number(&at);
        function->traits = (uint8_t)take_number(&at);
        const char *hook = take_name(scratch, &at);
        function->hook = hook ? request->find_hook(&object->binary, hook) : NULL;
        function->name = take_name(scratch, &at);
    }
    uint64_t check = check_of(record, (size_t)(at - record), object, selection);
    if (!check || check != take_number(&at))
        return false;
    object->selection = selection;
    object->may_find_more = may_find_more;
    for (size_t i = 0; i < request->pattern_count; i++)
        request->patterns[i].matches += matched >> i & 1;
    return true;
}

bool findings_recall(struct arena *scratch, const struct inquiry *inquiry, struct object *object)
{
    if (!inquiry->key)
        return false;
    object->binary = binary_named(object->loaded->dlpi_name);
    object->binary.file.segments = object->loaded->dlpi_phdr;
    object->binary.file.segment_count = object->loaded->dlpi_phnum;
    for (const char *at = text_string(&findings); (at = strchr(at, '/'));) {
        const char *record = at;
        if (take_number(&at) == inquiry->key &&
            recall_record(scratch, record, inquiry->request, object))
            return true;
    }
    return false;
}

/* An ifunc needs the file. A refusal that is told to the user needs its words. */
static bool is_simple(const struct function *function)
{
    const struct hook *hook = function->hook;
    if (function_is_indirect(function) || function->old_export)
        return false;
    if (function->name)
        return !function->refusal && !function->name[strspn(function->name, NAME_CHARACTERS)];
    return !function->refusal || hook->service != SERVICE_NOTIFY;
}

static void add_number(char separator, uint64_t number)
{
    text_add_char(&findings, separator);
    text_add_unsigned(&findings, number);
}

static void add_function(const struct function *function)
{
    const struct hook *hook = function->hook;
    add_number(',', function->address);
    add_number(',', function->moved);
    add_number(',', function->traits);
    TEXT_ADD(&findings, ",", hook ? hook->symbol : "", ",", function->name ? function->name : "");
}

void findings_note(const struct inquiry *inquiry, const struct object *object)
{
    if (!inquiry->key)
        return;
    const struct text before = findings;
    const struct selection_request *request = inquiry->request;
    uint64_t matched = 0;
    for (size_t i = 0; i < request->pattern_count; i++)
        matched |= (uint64_t)(request->patterns[i].matches > inquiry->matches_before[i]) << i;
    add_number('/', inquiry->key);
    add_number(',', matched);
    add_number(',', object->may_find_more);
    bool is_whole = true;
    for (size_t i = 0; i < object->selection.count && is_whole; i++) {
        const struct function *function = &object->selection.functions[i];
        if (function->moved)
            add_function(function);
        is_whole = is_simple(function) && !findings.error;
    }
    if (is_whole)
        add_number('=', check_of(findings.data + before.length, findings.length - before.length,
                                 object, object->selection));
    if (is_whole && !findings.error)
        has_news = true;
    else
        findings = before;
}
