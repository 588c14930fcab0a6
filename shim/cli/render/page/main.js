// Every part of the page is drawn from the address, and changes nothing but the address.
import {followAddress} from "./address.js";
import {drawDetail} from "./detail.js";
import {drawDistribution} from "./distribution.js";
import {drawFlame} from "./flame.js";
import {drawHeatMap} from "./heat_map.js";
import {drawHot} from "./hot.js";
import {drawMpi} from "./mpi.js";
import {drawNotices} from "./notices.js";
import {drawOverTime} from "./over_time.js";
import {drawProvenance} from "./provenance.js";
import {drawRelatives} from "./relatives.js";
import {drawScaling} from "./scaling.js";
import {drawTable} from "./table.js";
import {resolveView} from "./view.js";

const PARTS = [
  drawNotices,
  drawScaling,
  drawMpi,
  drawHot,
  drawOverTime,
  drawFlame,
  drawTable,
  drawDetail,
  drawDistribution,
  drawHeatMap,
  drawRelatives,
];

drawProvenance();
followAddress((settings) => {
  const view = resolveView(settings);
  for (const draw of PARTS) draw(view);
});
