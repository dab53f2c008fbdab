const SVG = "http://www.w3.org/2000/svg";

// Strokes on a 24 by 24 grid.
const PATHS = {
  search: "M4 11a7 7 0 1 0 14 0a7 7 0 1 0-14 0M16 16l4.5 4.5",
  clipboard: "M9 5H6v16h12V5h-3M9 3h6v4H9zM9 12h6M9 16h4",
  screenshot: "M4 8V4h4M16 4h4v4M20 16v4h-4M8 20H4v-4M9 12a3 3 0 1 0 6 0a3 3 0 1 0-6 0",
  download: "M7 3h10a1 1 0 0 1 1 1v17l-6-4-6 4V4a1 1 0 0 1 1-1",
  note: "M4 20l1-5L16 4l4 4L9 19zM13.5 6.5l4 4",
  history: "M3 12a9 9 0 1 0 18 0a9 9 0 1 0-18 0M3 12h18M12 3c-5 5-5 13 0 18c5-5 5-13 0-18",
  week: "M4 6h16v14H4zM4 10h16M8 3v4M16 3v4",
  import: "M12 4v11M7 10l5 5 5-5M5 20h14",
  left: "M15 5l-7 7 7 7",
  right: "M9 5l7 7-7 7",
  pulse: "M3 12h4l3-7 4 14 3-7h4",
  shield: "M12 3l8 3v6c0 4-3 7.5-8 9c-5-1.5-8-5-8-9V6zM9 12l2 2 4-4",
  chat: "M4 5h16v12h-9l-4 4v-4H4zM8 9.5h8M8 13h5",
  sliders: "M4 7h9M17 7h3M13 7a2 2 0 1 0 4 0a2 2 0 1 0-4 0M4 17h3M11 17h9M7 17a2 2 0 1 0 4 0a2 2 0 1 0-4 0",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13M10 11v5M14 11v5",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  open: "M14 4h6v6M20 4l-9 9M18 14v6H4V6h6",
  up: "M6 15l6-6 6 6",
  down: "M6 9l6 6 6-6",
  close: "M6 6l12 12M18 6L6 18",
  pause: "M9 6v12M15 6v12",
  play: "M8 5l11 7-11 7z",
  warning: "M12 4l9 16H3zM12 10v4M12 17v.1",
  key: "M4 15a4 4 0 1 0 8 0a4 4 0 1 0-8 0M11 12l8-8M16 7l3 3",
};

/** One path on a square grid. */
export function drawing(size, path) {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", `0 0 ${size} ${size}`);
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", path);
  return svg;
}

export function icon(name) {
  const svg = drawing(24, PATHS[name]);
  svg.classList.add("icon");
  return svg;
}
