import { keepNewToken } from "./api.js";
import { start } from "./views.js";

if (keepNewToken()) location.replace("/");
else start();
