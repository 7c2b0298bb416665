// Places boxes so that linked ones are near and none overlap. The same input gives the same result.

const ROUNDS = 260;
const GOLDEN_ANGLE = 2.39996;
const MARGIN = 5;

/**
 * Sets `x` and `y` on each box ({width, height}); links are {a, b} with boxes at both ends.
 * Boxes that already have a place keep it, so a live update does not reshuffle the picture.
 */
export function place(boxes, links, width, height) {
  const fresh = boxes.filter((box) => !("x" in box));
  const moving = fresh.length > boxes.length * 0.3 ? boxes : fresh;
  boxes.forEach((box, at) => {
    const radius = Math.sqrt((at + 0.5) / boxes.length) * 0.45;
    box.x ??= width * (0.5 + radius * Math.cos(at * GOLDEN_ANGLE));
    box.y ??= height * (0.5 + radius * Math.sin(at * GOLDEN_ANGLE));
  });
  const spacing = 0.62 * Math.sqrt((width * height) / boxes.length);
  for (let round = 0; round < ROUNDS; round++) {
    pull(boxes, moving, links, spacing, ((1 - round / ROUNDS) * spacing) / 2, width, height);
  }
  if (moving === boxes) {
    stretch(boxes, "x", width, Math.max(...boxes.map((box) => box.width)) / 2);
    stretch(boxes, "y", height, Math.max(...boxes.map((box) => box.height)));
  }
  for (let round = 0; round < ROUNDS && separate(boxes, width, height); round++);
}

// Fruchterman and Reingold's forces, with a pull to the centre that fits the picture's shape.
function pull(boxes, moving, links, spacing, reach, width, height) {
  const gravity = (0.9 * boxes.length * spacing ** 2) / (width * height);
  for (const box of boxes) {
    box.dx = (width / 2 - box.x) * gravity * 7 * (height / width);
    box.dy = (height / 2 - box.y) * gravity * 7 * (width / height);
    for (const other of boxes) {
      const [dx, dy] = [box.x - other.x, box.y - other.y];
      const push = spacing ** 2 / Math.max(dx * dx + dy * dy, 1);
      box.dx += dx * push;
      box.dy += dy * push;
    }
  }
  for (const { a, b } of links) {
    const [dx, dy] = [b.x - a.x, b.y - a.y];
    const tension = (1.6 * Math.hypot(dx, dy)) / spacing;
    a.dx += dx * tension;
    a.dy += dy * tension;
    b.dx -= dx * tension;
    b.dy -= dy * tension;
  }
  for (const box of moving) {
    const scale = Math.min(1, reach / (Math.hypot(box.dx, box.dy) || 1));
    box.x += box.dx * scale;
    box.y += box.dy * scale;
    confine(box, width, height);
  }
}

function stretch(boxes, axis, size, margin) {
  const places = boxes.map((box) => box[axis]);
  const [low, high] = [Math.min(...places), Math.max(...places)];
  const scale = Math.min(2, (size - 2 * margin) / (high - low || 1));
  for (const box of boxes) box[axis] = size / 2 + (box[axis] - (low + high) / 2) * scale;
}

function separate(boxes, width, height) {
  let moved = false;
  for (const [at, a] of boxes.entries()) {
    for (const b of boxes.slice(at + 1)) {
      const across = (a.width + b.width) / 2 + MARGIN - Math.abs(a.x - b.x);
      const down = (a.height + b.height) / 2 + MARGIN - Math.abs(a.y - b.y);
      if (across < 0.5 || down < 0.5) continue;
      const [axis, overlap] = across < down ? ["x", across] : ["y", down];
      const shift = (a[axis] < b[axis] ? -overlap : overlap) / 2;
      a[axis] += shift;
      b[axis] -= shift;
      moved = true;
    }
  }
  for (const box of boxes) confine(box, width, height);
  return moved;
}

function confine(box, width, height) {
  const within = (value, half, size) => Math.min(Math.max(value, half + 2), size - half - 2);
  box.x = within(box.x, box.width / 2, width);
  box.y = within(box.y, box.height / 2, height);
}
