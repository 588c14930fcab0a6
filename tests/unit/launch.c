/* Rank, size and run name from each launcher's variables. The Bats suites try real launchers. */
#include "results/launch.h"
#include "base/text.h"
#include "check.h"

#define DETECT(...) launch_detect(&arena, (char *const *)STRINGS(__VA_ARGS__))
#define SLURM_STEP "SLURM_JOB_ID=88", "SLURM_STEP_ID=2", "SLURM_PROCID=1", "SLURM_NTASKS=3"
#define OPEN_MPI(key)                                      \
    "OMPI_COMM_WORLD_SIZE=8", "PMIX_NAMESPACE=1826291713", \
        ("OMPI_MCA_orte_precondition_transports=" key)

static struct arena arena;

static void check_launch(struct launch launch, const char *run, long rank, long ranks)
{
    CHECK_TEXT(launch.launch_run ? launch.launch_run : "(none)", run);
    CHECK_EQUAL(launch.rank, rank);
    CHECK_EQUAL(launch.ranks, ranks);
}

static void jobs_are_named(void)
{
    check_launch(DETECT("HOME=/", "SLURM_JOB_ID="), "(none)", -1, -1);
    check_launch(DETECT("SLURM_JOB_ID=88", "SLURM_PROCID=0", "SLURM_NTASKS=4"), "slurm-88", -1, -1);
    check_launch(DETECT("PBS_JOBID=7[2].server"), "pbs-7[2].server", -1, -1);
    check_launch(DETECT("LSB_JOBID=7", "LSB_JOBINDEX=0"), "lsf-7", -1, -1);
    check_launch(DETECT("LSB_JOBID=7", "LSB_JOBINDEX=2"), "lsf-7_2", -1, -1);
    struct launch task = DETECT(SLURM_STEP, "SLURM_ARRAY_JOB_ID=80", "SLURM_ARRAY_TASK_ID=0",
                                "SLURM_RESTART_COUNT=1");
    check_launch(task, "slurm-80_0-job88-restart1.2", 1, 3);
    CHECK_TEXT(task.job_id, "88");
}

static void a_parent_in_the_same_job_goes_first(void)
{
    char *environment[] = {"SLURM_JOB_ID=88", NULL};
    struct launch parent = launch_detect(&arena, environment);
    char **passed = launch_pass_on(&arena, &parent, environment);
    check_launch(launch_detect(&arena, passed), "(none)", -1, -1);
    passed[0] = "SLURM_JOB_ID=89";
    check_launch(launch_detect(&arena, passed), "slurm-89", -1, -1);
}

static void the_innermost_launcher_gives_the_rank(void)
{
    check_launch(DETECT(SLURM_STEP, "PMI_RANK=1", "PMI_SIZE=3"), "slurm-88.2", 1, 3);
    check_launch(DETECT(SLURM_STEP, "PMIX_RANK=1", "PMIX_NAMESPACE=slurm.pmix.88.2"), "slurm-88.2",
                 1, 3);
    check_launch(
        DETECT(SLURM_STEP, "FLUX_JOB_ID=ƒ2a", "FLUX_TASK_RANK=5", "FLUX_JOB_SIZE=6", "PMI_RANK=5"),
        "slurm-88-flux-ƒ2a", 5, 6);
    check_launch(DETECT("PBS_JOBID=7", "PALS_APID=ab-cd", "PALS_RANKID=4"), "pbs-7-pals-ab-cd", 4,
                 -1);
    check_launch(
        DETECT("LSB_JOBID=7", "PMIX_NAMESPACE=3", "JSM_NAMESPACE_RANK=4", "JSM_NAMESPACE_SIZE=6"),
        "lsf-7-jsrun-3", 4, 6);
    check_launch(DETECT("PMIX_NAMESPACE=prterun-a-9@1", "PMIX_RANK=2"), "pmix-prterun-a-9@1", 2,
                 -1);
}

static void open_mpi_agrees_across_nodes(void)
{
    struct launch near = DETECT(OPEN_MPI("a"), "OMPI_COMM_WORLD_RANK=0", "SLURM_JOB_ID=88");
    check_launch(DETECT(OPEN_MPI("a"), "OMPI_COMM_WORLD_RANK=5", SLURM_STEP), near.launch_run, 5,
                 8);
    check_launch(DETECT(OPEN_MPI("a"), "OMPI_COMM_WORLD_RANK=6"), near.launch_run, 6, 8);
    CHECK(strcmp(DETECT(OPEN_MPI("b"), "OMPI_COMM_WORLD_RANK=0").launch_run, near.launch_run) != 0);
}

static void intel_mpi_goes_by_its_id(void)
{
    const char *run = DETECT("MPI_LOCALRANKID=0", "PMI_RANK=0", "I_MPI_HYDRA_UUID=a").launch_run;
    check_launch(DETECT("MPI_LOCALRANKID=0", "PMI_RANK=2", "PMI_SIZE=4", "I_MPI_HYDRA_UUID=a"), run,
                 2, 4);
    CHECK(strcmp(DETECT("MPI_LOCALRANKID=0", "PMI_RANK=0", "I_MPI_HYDRA_UUID=b").launch_run, run) !=
          0);
}

static void what_is_no_rank_is_ignored(void)
{
    check_launch(DETECT("OMPI_COMM_WORLD_RANK=-1", "OMPI_COMM_WORLD_SIZE=2"), "(none)", -1, -1);
    check_launch(DETECT("PMIX_RANK=1x", "PMIX_NAMESPACE=a"), "(none)", -1, -1);
    check_launch(DETECT("SLURM_STEP_ID=0", "SLURM_PROCID=0"), "(none)", -1, -1);
    check_launch(DETECT("SLURM_JOB_ID=88", "SLURM_STEP_ID=4294967290", "SLURM_PROCID=0"),
                 "slurm-88", -1, -1);
}

int main(void)
{
    jobs_are_named();
    a_parent_in_the_same_job_goes_first();
    the_innermost_launcher_gives_the_rank();
    open_mpi_agrees_across_nodes();
    intel_mpi_goes_by_its_id();
    what_is_no_rank_is_ignored();
    return 0;
}
