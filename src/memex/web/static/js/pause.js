import { post } from "./api.js";
import { reporting } from "./dialogs.js";
import { button } from "./dom.js";
import { momentOf } from "./format.js";
import { icon } from "./icons.js";
import { refreshStatus } from "./status.js";

function control(iconName, name, path, body) {
  const change = reporting(async () => {
    await post(path, body);
    await refreshStatus();
  });
  return button(".button", change, icon(iconName), name);
}

export const pauseButton = (name, duration = "") => control("pause", name, "pause", { duration });
export const resumeButton = () => control("play", "Resume", "resume");
export const pausedUntil = ({ until }) => (until ? `Until ${momentOf(until)}` : "Until you resume");
