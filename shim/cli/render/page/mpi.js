// With --mpi: each rank's time in and out of MPI, and the rank that the others wait for.
import {adjust} from "./address.js";
import {extentOf} from "./colours.js";
import {byId, cached, make, makeSvg, makeTable, setChildren, setChoices, showTips} from "./dom.js";
import {TIME, report} from "./report.js";
import {spell, spellShare} from "./spell.js";
import {pick} from "./view.js";

// Of more ranks than twice this, the table has so many from each end.
const RANKS_AT_EACH_END = 3;
const MOST_RANKS_WITH_GAPS = 64;
const BAR_SHARE = 0.85;

const chart = byId("mpi-chart");
const allJobs = report.mpi ?? [];
for (const job of allJobs) {
  job.key = [job.run, job.launch].filter(Boolean).join(", ");
  job.title = job.run ? `run ${job.key}` : job.key;
}
let shownRanks = [];

const rankName = ({rank, host}) => `rank ${rank}${host ? ` on ${host}` : ""}`;
const isAwaited = (job, {rank}) => rank === job.waits_for?.rank;

function verdictOf({ranks, waits_for: awaited}) {
  if (!awaited) return ranks.length > 1 ? "No rank holds the others up for long." : "";
  return `The others wait for ${rankName(awaited)}, about ${spell(awaited.wait_ns, TIME)} each.`;
}

const describeRank = (rank) =>
  `${rankName(rank)}: compute ${spell(rank.compute_ns, TIME)}, ` +
  `MPI ${spell(rank.mpi_ns, TIME)} (${spellShare(rank.mpi_share)})`;

// A column for each rank. All columns of a colour are one shape, as there may be many.
function columnsOf(job) {
  const whole = (rank) => rank.compute_ns + rank.mpi_ns;
  const [, longest] = extentOf([1, ...job.ranks.map(whole)]);
  const width = job.ranks.length > MOST_RANKS_WITH_GAPS ? 1 : BAR_SHARE;
  const shape = (className, timeOf) => {
    const column = (rank, i) =>
      !timeOf(rank)
        ? ""
        : `M${i + (1 - width) / 2},1h${width}v${-timeOf(rank) / longest}h${-width}z`;
    return makeSvg("path", {class: className, d: job.ranks.map(column).join("")});
  };
  const shapes = [
    shape("in-mpi", whole),
    shape("computing", (rank) => rank.compute_ns),
    shape("awaited", (rank) => isAwaited(job, rank) && rank.compute_ns),
  ];
  const viewBox = `0 0 ${job.ranks.length} 1`;
  return makeSvg("svg", {viewBox, preserveAspectRatio: "none", "aria-hidden": true}, shapes);
}

function listedRanks(job) {
  if (job.ranks.length <= 2 * RANKS_AT_EACH_END) return job.ranks;
  const isAtAnEnd = (i) => Math.min(i, job.ranks.length - 1 - i) < RANKS_AT_EACH_END;
  return [...job.ranks]
    .sort((a, b) => b.compute_ns - a.compute_ns)
    .filter((rank, i) => isAtAnEnd(i) || isAwaited(job, rank));
}

const drawJob = cached((job) => {
  const listed = listedRanks(job);
  const rows = listed.map((rank) => [
    make(isAwaited(job, rank) ? "b" : "span", {}, rankName(rank)),
    spell(rank.compute_ns, TIME),
    spell(rank.mpi_ns, TIME),
    spellShare(rank.mpi_share),
  ]);
  const which =
    listed.length < job.ranks.length ? "ranks that compute longest and shortest" : "rank";
  const ends = [...new Set([job.ranks[0], job.ranks.at(-1)])];
  shownRanks = job.ranks;
  setChildren(byId("mpi-verdict"), make(job.waits_for ? "b" : "span", {}, verdictOf(job)));
  setChildren(chart, columnsOf(job));
  setChildren(
    byId("mpi-ends"),
    ends.map(({rank}) => make("span", {}, `rank ${rank}`)),
  );
  setChildren(byId("mpi-ranks"), makeTable([which, "compute", "MPI", "MPI%"], rows));
  byId("mpi-threads").hidden = !job.ranks.some((rank) => rank.several_threads);
});

const launchOf = (jobs, program) =>
  jobs.findLast(({launch}) => launch === program || launch?.startsWith(`${program}, `));

function drawMpi({tree: {group}, settings}) {
  const jobs = allJobs.filter(({run}) => !run || !group.run || run === group.run);
  byId("mpi").hidden = jobs.length === 0;
  if (jobs.length === 0) return;
  const job = pick(jobs, settings.launch ?? launchOf(jobs, group.program)?.key);
  setChoices(byId("launch"), jobs, job);
  byId("launch").hidden = jobs.length === 1;
  drawJob(job);
}

byId("launch").onchange = ({target}) => adjust({launch: target.value});
showTips(chart, ({clientX}) => {
  const {left, width} = chart.getBoundingClientRect();
  const rank = shownRanks[Math.floor((shownRanks.length * (clientX - left)) / width)];
  return rank && describeRank(rank);
});

export {drawMpi};
