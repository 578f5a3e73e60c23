"use strict";

const pictures = JSON.parse(document.getElementById("pictures").textContent);
const LAYERS = ["fixed", "moving", "warped", "displacement", "jacobian", "confidence", "inside"];
const CANVAS_WIDTH = 760;
const MARGIN = 34;

// Sides: left, right, top, bottom. A volume without a spacing has no anatomical axes either.
const VIEWS = pictures.unit === "voxel"
  ? [{ name: "xy", axis: "z", sides: ["-x", "+x", "-y", "+y"] },
     { name: "xz", axis: "y", sides: ["-x", "+x", "+z", "-z"] },
     { name: "yz", axis: "x", sides: ["-y", "+y", "+z", "-z"] }]
  : [{ name: "Axial", axis: "z", sides: ["R", "L", "A", "P"] },
     { name: "Coronal", axis: "y", sides: ["R", "L", "S", "I"] },
     { name: "Sagittal", axis: "x", sides: ["A", "P", "S", "I"] }];

/** The colours for 0 to 255, through evenly spaced stops. */
function ramp(...stops) {
  return Array.from({ length: 256 }, (_, level) => {
    const place = level / 255 * (stops.length - 1);
    const first = Math.min(Math.floor(place), stops.length - 2);
    return stops[first].map((value, channel) => value + (stops[first + 1][channel] - value) * (place - first));
  });
}

const RISING = ramp([60, 10, 90], [55, 85, 140], [35, 145, 140], [95, 200, 100], [250, 230, 40]);
const DIVERGING = ramp([30, 80, 170], [130, 180, 220], [247, 247, 247], [240, 150, 120], [175, 25, 45]);
const grey = (level) => [level, level, level];
const rounded = (value, digits = 3) => String(Number(value.toPrecision(digits)));

function nodesOf(stack, section) {
  return Array.from({ length: stack.rows * stack.columns }, (_, node) => ({
    x: stack.width / 2 + (node % stack.columns - (stack.columns - 1) / 2) * stack.pitch,
    y: stack.height / 2 + (Math.floor(node / stack.columns) - (stack.rows - 1) / 2) * stack.pitch,
    right: section.vectors[2 * node] / 10,
    down: section.vectors[2 * node + 1] / 10,
  }));
}

function traceGrid(pen, stack, section, isInside) {
  const nodes = nodesOf(stack, section);
  nodes.forEach((node, index) => {
    for (const other of [index % stack.columns > 0 && nodes[index - 1], nodes[index - stack.columns]]) {
      if (!other || !isInside(node) || !isInside(other)) continue;
      pen.moveTo(node.x + node.right, node.y + node.down);
      pen.lineTo(other.x + other.right, other.y + other.down);
    }
  });
}

function shiftOf(stack, node) {
  return [node.right + stack.meanShift[0], node.down + stack.meanShift[1]];
}

// One scale for all views and slices, at which the longest arrow just reaches the next.
const arrowScale = Math.min(...pictures.stacks.flatMap((stack) => stack.sections.map((section) =>
  1.9 * stack.pitch / Math.max(0.1, ...nodesOf(stack, section).map((node) => Math.hypot(...shiftOf(stack, node)))))));

function traceArrows(pen, stack, section, isInside) {
  nodesOf(stack, section).forEach((node, index) => {
    if (index % stack.columns % 2 === 0 || Math.floor(index / stack.columns) % 2 === 0 || !isInside(node)) return;
    const [right, down] = shiftOf(stack, node).map((value) => value * arrowScale);
    const [x, y] = [node.x + right, node.y + down];
    pen.moveTo(node.x, node.y);
    pen.lineTo(x, y);
    for (const side of [-0.18, 0.18]) {
      pen.moveTo(x, y);
      pen.lineTo(x - 0.3 * right + side * down, y - 0.3 * down - side * right);
    }
  });
}

const [shortest, longest] = pictures.displacement;
const PANELS = [
  { title: "Before", text: "Fixed in magenta, moving in green, where their headers place them.",
    colour: (at) => [at.fixed, at.moving, at.fixed] },
  { title: "After", text: "Fixed in magenta, warped moving in green. Volumes of one contrast turn grey where they agree.",
    colour: (at) => [at.fixed, at.warped, at.fixed] },
  { title: "Checkerboard", text: "Fixed and warped moving in turn. Edges should run on across the squares.",
    colour: (at) => grey(at.onBlack ? at.fixed : at.warped) },
  { title: "Displacement", text: `From fixed to moving. Arrows show the part within the plane, at ${rounded(arrowScale, 2)} times its length.`,
    colour: (at) => RISING[at.displacement], trace: traceArrows, ink: "#fff",
    bar: [RISING, rounded(shortest), rounded((shortest + longest) / 2), `${rounded(longest)} ${pictures.unit}`] },
  { title: "Deformed grid", text: "A regular grid on the fixed volume, moved by the field less its mean.",
    colour: (at) => grey(0.6 * at.fixed), trace: traceGrid, ink: "#ffd33d" },
  { title: "Jacobian", text: "Volume in the moving scan over volume in the fixed one. Blue shrank, red grew.",
    colour: (at) => DIVERGING[at.jacobian],
    bar: [DIVERGING, `\u2264 ${rounded(1 / pictures.jacobianLimit)}`, "1", `\u2265 ${rounded(pictures.jacobianLimit)}`] },
  { title: "Confidence", text: "How well each place matched. Where it is low, the field follows its surroundings.",
    colour: (at) => RISING[at.confidence], bar: [RISING, "0", "0.5", "1"] },
];

function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function painted(canvas, width, height, colourAt) {
  const image = new ImageData(width, height);
  for (let pixel = 0; pixel < width * height; ++pixel) {
    [image.data[4 * pixel], image.data[4 * pixel + 1], image.data[4 * pixel + 2]] = colourAt(pixel);
    image.data[4 * pixel + 3] = 255;
  }
  Object.assign(canvas, { width, height }).getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

// All views share one scale.
const zoom = (CANVAS_WIDTH - 2 * MARGIN) / Math.max(...pictures.stacks.flatMap((stack) => [stack.width, stack.height]));
const canvasHeight = Math.ceil(zoom * Math.max(...pictures.stacks.map((stack) => stack.height))) + 2 * MARGIN;

function draw(panel, view, section, levels) {
  const stack = pictures.stacks[view];
  const level = (layer, pixel) => levels[4 * (layer * stack.layerHeight * stack.width + pixel)];
  const nearest = (place, pixels) => Math.min(Math.max(Math.floor(place), 0), pixels - 1);
  const isInside = ({ x, y }) =>
    level(LAYERS.indexOf("inside"), nearest(y, stack.height) * stack.width + nearest(x, stack.width)) > 127;
  const at = {};
  const picture = painted(document.createElement("canvas"), stack.width, stack.height, (pixel) => {
    LAYERS.forEach((name, layer) => { at[name] = level(layer, pixel); });
    const square = (place) => Math.floor(place / (3 * stack.pitch));
    at.onBlack = (square(pixel % stack.width) + square(Math.floor(pixel / stack.width))) % 2 === 0;
    // An oblique volume does not fill its picture.
    return at.inside > 127 ? panel.colour(at) : grey(0);
  });
  const pen = Object.assign(panel.canvases[view], { width: CANVAS_WIDTH, height: canvasHeight }).getContext("2d");
  const [halfWidth, halfHeight] = [zoom * stack.width / 2, zoom * stack.height / 2];
  pen.translate(CANVAS_WIDTH / 2, canvasHeight / 2);
  pen.save();
  pen.transform(zoom, 0, 0, zoom, -halfWidth, -halfHeight);
  pen.drawImage(picture, 0, 0);
  if (panel.trace) {
    Object.assign(pen, { strokeStyle: panel.ink, lineWidth: 2 / zoom }).beginPath();
    panel.trace(pen, stack, section, isInside);
    pen.stroke();
  }
  pen.restore();
  Object.assign(pen, { fillStyle: "#fff", font: "bold 24px sans-serif", textAlign: "center", textBaseline: "middle" });
  const [x, y] = [halfWidth + MARGIN / 2, halfHeight + MARGIN / 2];
  [[-x, 0], [x, 0], [0, -y], [0, y]].forEach((place, side) => pen.fillText(VIEWS[view].sides[side], ...place));
}

function show(view, slider, caption) {
  const chosen = slider.value;
  const section = pictures.stacks[view].sections[chosen];
  caption.textContent = `${VIEWS[view].name}, ${VIEWS[view].axis} = ${rounded(section.position, 4)} ${pictures.unit}`;
  const image = new Image();
  image.onload = () => {
    if (slider.value !== chosen) return;
    const { width, height } = image;
    const pen = Object.assign(document.createElement("canvas"), { width, height }).getContext("2d");
    pen.drawImage(image, 0, 0);
    const levels = pen.getImageData(0, 0, width, height).data;
    for (const panel of PANELS) draw(panel, view, section, levels);
  };
  image.src = `data:image/jpeg;base64,${section.jpeg}`;
}

for (const panel of PANELS) {
  const block = add(document.querySelector("main"), "section");
  const caption = add(block, "div", { className: "caption" });
  add(caption, "h2", { textContent: panel.title });
  add(caption, "p", { textContent: panel.text });
  if (panel.bar) {
    const [colours, ...marks] = panel.bar;
    const bar = add(caption, "div", { className: "bar" });
    painted(add(bar, "canvas"), colours.length, 1, (level) => colours[level]);
    const scale = add(bar, "div");
    for (const mark of marks) add(scale, "span", { textContent: mark });
  }
  const row = add(block, "div", { className: "views" });
  panel.canvases = VIEWS.map((view) => add(row, "canvas", { role: "img", ariaLabel: `${panel.title}, ${view.name}` }));
}

pictures.stacks.forEach((stack, view) => {
  const label = add(document.getElementById("sliders"), "label");
  const caption = add(label, "span");
  const last = stack.sections.length - 1;
  const slider = add(label, "input", { type: "range", min: 0, max: last, value: Math.floor(last / 2) });
  slider.oninput = () => show(view, slider, caption);
  slider.oninput();
});
