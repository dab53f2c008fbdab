import { keepNewToken } from "./api.js";

if (keepNewToken()) location.replace("/");
else (await import("./views.js")).start();
