#include "results/launch.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/environment.h"
#include "base/hash_table.h"
#include "base/proc.h"
#include "base/text.h"

#define ENV_PARENT_JOB "REGIONSTAT_PARENT_JOB"

/* Slurm numbers its own steps (batch, extern, interactive) from here. */
#define SLURM_SPECIAL_STEPS 0xfffffff0L

enum { MOST_ANCESTORS = 32, STAT_PARENT = 4, STAT_START_TIME = 22 };

struct clues {
    struct arena *arena;
    char *const *environment;
};

static const char *variable(const struct clues *clues, const char *name)
{
    return environment_get(clues->environment, name);
}

static long number(const struct clues *clues, const char *name)
{
    const char *value = variable(clues, name);
    bool is_number = value && value[strspn(value, "0123456789")] == '\0';
    return is_number ? strtol(value, NULL, 10) : -1;
}

/* A field of /proc/PID/stat, or 0 if the process is gone or hidden. */
static long process_status(long pid, int field)
{
    char status[512];
    proc_read((pid_t)pid, "stat", status, sizeof(status));
    return proc_stat_number(status, field);
}

static void find_job(const struct clues *clues, struct launch *launch)
{
    struct arena *arena = clues->arena;
    const char *id;
    if ((id = variable(clues, "SLURM_JOB_ID"))) {
        long array = number(clues, "SLURM_ARRAY_JOB_ID");
        long task = number(clues, "SLURM_ARRAY_TASK_ID");
        long restarts = number(clues, "SLURM_RESTART_COUNT");
        /* The id stays in, since jobs that an array task submits inherit its array variables. */
        launch->job_run = array >= 0 && task >= 0
                              ? arena_printf(arena, "slurm-%ld_%ld-job%s", array, task, id)
                              : arena_printf(arena, "slurm-%s", id);
        if (restarts > 0)
            launch->job_run = arena_printf(arena, "%s-restart%ld", launch->job_run, restarts);
    } else if ((id = variable(clues, "PBS_JOBID"))) {
        launch->job_run = arena_printf(arena, "pbs-%s", id);
    } else if ((id = variable(clues, "LSB_JOBID"))) {
        long task = number(clues, "LSB_JOBINDEX");
        launch->job_run = task > 0 ? arena_printf(arena, "lsf-%s_%ld", id, task)
                                   : arena_printf(arena, "lsf-%s", id);
    }
    launch->job_id = id ? arena_strdup(arena, id) : NULL;
}

static const char *hashed_name(const struct clues *clues, const char *job, const char *launcher,
                               uint64_t hash)
{
    return arena_printf(clues->arena, "%s%s%s-%012llx", job ? job : "", job ? "-" : "", launcher,
                        (unsigned long long)(hash >> 16));
}

static bool take_rank(const struct clues *clues, struct launch *launch, const char *rank,
                      const char *ranks)
{
    launch->rank = number(clues, rank);
    launch->ranks = launch->rank >= 0 && ranks ? number(clues, ranks) : -1;
    return launch->rank >= 0;
}

/* Open MPI 4's namespace has 16 bits of host and pid; the transport key is random. */
static bool find_open_mpi(const struct clues *clues, struct launch *launch)
{
    if (!take_rank(clues, launch, "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"))
        return false;
    uint64_t hash = hash_add_text(hash_add_text(0, variable(clues, "PMIX_NAMESPACE")),
                                  variable(clues, "OMPI_MCA_orte_precondition_transports"));
    /* Ranks that mpirun reaches by ssh do not get the job's variables. */
    bool one_node = number(clues, "OMPI_COMM_WORLD_LOCAL_SIZE") == launch->ranks;
    if (hash)
        launch->launch_run = hashed_name(clues, one_node ? launch->job_run : NULL, "openmpi", hash);
    return true;
}

static const char *argument_after(const char *arguments, size_t length, const char *option)
{
    for (const char *word = arguments; word < arguments + length; word += strlen(word) + 1) {
        if (strcmp(word, option) == 0 && word + strlen(word) < arguments + length)
            return word + strlen(word) + 1;
    }
    return NULL;
}

/* Hydra puts no id in the environment, but every proxy's command line has mpiexec's port. */
static uint64_t hash_hydra_proxy(bool is_only_proxy)
{
    long pid = getppid();
    for (int i = 0; pid > 0 && i < MOST_ANCESTORS; i++, pid = process_status(pid, STAT_PARENT)) {
        char arguments[1024];
        ssize_t got = proc_read((pid_t)pid, "cmdline", arguments, sizeof(arguments));
        size_t length = got > 0 ? (size_t)got : 0;
        const char *port = argument_after(arguments, length, "--control-port");
        if (!port || !strstr(arguments, "hydra"))
            continue;
        uint64_t hash =
            hash_add_text(hash_add_text(0, port), argument_after(arguments, length, "--pgid"));
        /* A later launch may get the same port. */
        if (is_only_proxy)
            hash = hash_mix(hash_mix(hash, (uint64_t)pid),
                            (uint64_t)process_status(pid, STAT_START_TIME));
        return hash;
    }
    return 0;
}

/* Slurm and Flux set PMI_RANK too; only Hydra sets MPI_LOCALRANKID. */
static bool find_hydra(const struct clues *clues, struct launch *launch)
{
    if (!variable(clues, "MPI_LOCALRANKID") || !(take_rank(clues, launch, "PMI_RANK", "PMI_SIZE") ||
                                                 take_rank(clues, launch, "PMI_ID", NULL)))
        return false;
    const char *intel_id = variable(clues, "I_MPI_HYDRA_UUID");
    bool one_node = launch->ranks > 0 && number(clues, "MPI_LOCALNRANKS") == launch->ranks;
    uint64_t hash =
        intel_id ? hash_add_text(0, intel_id)
                 : hash_add_text(hash_hydra_proxy(one_node), variable(clues, "SLURM_STEP_ID"));
    if (hash)
        launch->launch_run =
            hashed_name(clues, launch->job_run, intel_id ? "intelmpi" : "mpich", hash);
    return true;
}

static bool find_launcher_with_id(const struct clues *clues, struct launch *launch)
{
    static const struct {
        const char *name, *id, *rank, *ranks;
    } launchers[] = {
        {"flux", "FLUX_JOB_ID", "FLUX_TASK_RANK", "FLUX_JOB_SIZE"},
        {"pals", "PALS_APID", "PALS_RANKID", NULL},
        {"jsrun", "PMIX_NAMESPACE", "JSM_NAMESPACE_RANK", "JSM_NAMESPACE_SIZE"},
        {"pmix", "PMIX_NAMESPACE", "PMIX_RANK", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(launchers); i++) {
        const char *id = variable(clues, launchers[i].id);
        if (!id || strncmp(id, "slurm.", strlen("slurm.")) == 0 ||
            !take_rank(clues, launch, launchers[i].rank, launchers[i].ranks))
            continue;
        const char *job = launch->job_run;
        launch->launch_run = arena_printf(clues->arena, "%s%s%s-%s", job ? job : "", job ? "-" : "",
                                          launchers[i].name, id);
        return true;
    }
    return false;
}

/* mpirun starts these with srun, as a step that is none of the user's. */
static bool is_mpi_daemon(void)
{
    static const char *const daemons[] = {"orted", "prted", "hydra_pmi_proxy",
                                          "hydra_bstrap_proxy"};
    for (size_t i = 0; i < COUNT_OF(daemons); i++) {
        if (strcmp(program_invocation_short_name, daemons[i]) == 0)
            return true;
    }
    return false;
}

/* A job submitted from a step, such as an interactive shell, inherits that step's variables. */
static bool is_batch_script(const struct clues *clues)
{
    char title[64];
    long task = number(clues, "SLURM_TASK_PID");
    return task > 0 &&
           proc_read((pid_t)process_status(task, STAT_PARENT), "cmdline", title, sizeof(title)) >
               0 &&
           strstr(title, "slurmstepd") && strstr(title, ".batch");
}

static bool find_slurm_step(const struct clues *clues, struct launch *launch)
{
    long step = number(clues, "SLURM_STEP_ID");
    if (!variable(clues, "SLURM_JOB_ID") || step < 0 || step >= SLURM_SPECIAL_STEPS ||
        is_mpi_daemon() || is_batch_script(clues))
        return false;
    take_rank(clues, launch, "SLURM_PROCID", "SLURM_NTASKS");
    launch->launch_run = arena_printf(clues->arena, "%s.%ld", launch->job_run, step);
    return true;
}

struct launch launch_detect(struct arena *arena, char *const environment[])
{
    const struct clues clues = {arena, environment};
    struct launch launch = {.rank = -1, .ranks = -1};
    find_job(&clues, &launch);
    /* Slurm is last, since an MPI launcher's ranks inherit its daemons' SLURM_PROCID. */
    if (find_open_mpi(&clues, &launch) || find_hydra(&clues, &launch) ||
        find_launcher_with_id(&clues, &launch) || find_slurm_step(&clues, &launch))
        return launch;
    const char *parents_job = variable(&clues, ENV_PARENT_JOB);
    if (launch.job_run && !(parents_job && strcmp(parents_job, launch.job_run) == 0))
        launch.launch_run = launch.job_run;
    return launch;
}

char **launch_pass_on(struct arena *arena, const struct launch *launch, char **environment)
{
    if (!launch->job_run)
        return environment;
    return environment_with(arena, environment, ENV_PARENT_JOB, launch->job_run);
}
