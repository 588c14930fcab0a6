/* From an MPI library's symbols to regions, and from --mpi to the columns of its bytes. */
#include "counters/schedule.h"
#include "events/added_values.h"
#include "functions/inspect/mpi_names.h"
#include "random_text.h"

static struct arena arena;

static const char *region_of(const char *symbol)
{
    static struct mpi_name name;
    return mpi_name_of_symbol(symbol, &name) && mpi_name_stem(name.text) ? name.text : "";
}

static void every_language_has_one_name(void)
{
    const char *const same[] = {"PMPI_Send", "PMPI_Send_c", "pmpi_send_", "mpi_send_f08_",
                                "mpi_send_f08ts_large_"};
    for (size_t i = 0; i < COUNT_OF(same); i++)
        CHECK_TEXT(region_of(same[i]), "MPI_Send");
    CHECK_TEXT(region_of("pmpix_allreduce_init_"), "MPIX_Allreduce_init");
    const char *const none[] = {"mpi_exchange_", "MPI_Halo",      "PMPI_Wtime",    "PMPI_Comm_f2c",
                                "PMPI_SEND",     "PMPI_Send_f08", "pmpi_send__",   "pmpi_",
                                "pmpi_dup_fn_",  "PMPI_",         "PMPI_Send.cold"};
    for (size_t i = 0; i < COUNT_OF(none); i++)
        CHECK_TEXT(region_of(none[i]), "");
}

static void any_symbol_gives_a_plain_name_or_none(void)
{
    const char *const pieces[] = {"P",  "p",    "MPI_", "mpi_", "mpix_",  "_",
                                  "_c", "_f08", "Send", "send", "_large", "a_name_of_twenty_bytes"};
    for (int round = 0; round < 20000; round++) {
        const char *name = region_of(random_text(&arena, pieces, COUNT_OF(pieces), 7));
        CHECK(!*name || (strncmp(name, "MPI", 3) == 0 && strlen(name) < LONGEST_MPI_NAME));
    }
}

static struct slot_layout layout_with(char *setting)
{
    char *const environment[] = {"REGIONSTAT_EVENTS=task-clock", setting, NULL};
    const struct plan *plan = plan_load(&arena, &(struct plan_request){.environment = environment});
    return schedule_build(&arena, plan, ALL_PASSES)->layout;
}

static void bytes_have_columns_only_with_the_option(void)
{
    struct slot_layout with = layout_with("REGIONSTAT_MPI=yes");
    struct slot_layout without = layout_with(NULL);
    CHECK(layout_is_sound(&with));
    CHECK(layout_has_value(&with, added_value_key(VALUE_MPI_SENT)));
    CHECK(!layout_has_value(&without, added_value_key(VALUE_MPI_SENT)));
}

int main(void)
{
    every_language_has_one_name();
    any_symbol_gives_a_plain_name_or_none();
    bytes_have_columns_only_with_the_option();
    return 0;
}
