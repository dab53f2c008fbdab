// Plays `osascript -l JavaScript SCRIPT` with a fake of Notes. Whatever the fake does not know
// throws, as does any write. Like the real app, it lists trashed notes and gives out locked text.

const fs = require("node:fs");
const vm = require("node:vm");
const assert = require("node:assert");

const [statePath, logPath, flag, language, scriptPath] = process.argv.slice(2);
assert.deepEqual([flag, language], ["-l", "JavaScript"]);
const state = JSON.parse(fs.readFileSync(statePath, "utf8"));

function refuse(what) {
  console.error(`The fake of Notes does not allow ${String(what)}`);
  process.exit(70);
}

const strict = (members) =>
  new Proxy(members, {
    get: (target, name) => (Object.hasOwn(target, name) ? target[name] : refuse(name)),
    set: (_, name) => refuse(name),
  });

function fail(errorNumber) {
  throw Object.assign(new Error("An Apple event failed."), { errorNumber });
}

const event = (name, answer) => () => {
  fs.appendFileSync(logPath, `${name}\n`);
  const failure = state.failures[name] || state.failures["*"];
  if (failure) fail(failure);
  const value = answer();
  if (state.reorderAfter === name) {
    state.notes.reverse();
    state.reorderAfter = null;
  }
  return value;
};

const PROPERTIES = ["id", "name", "plaintext", "creationDate", "modificationDate", "passwordProtected"];
const valueOf = (note, name) =>
  name.endsWith("Date") ? new Date(note[name] - (note[name] % 1000)) : note[name];
const getters = (kind, read) =>
  Object.fromEntries(PROPERTIES.map((name) => [name, event(`${kind}.${name}`, () => read(name))]));

const noteById = (id) =>
  strict(getters("note", (name) => valueOf(state.notes.find((n) => n.id === id) || fail(-1728), name)));

// A folder's id is its path, such as "Work/Plans".
const parentOf = (path) => path.split("/").slice(0, -1).join("/");
const lineage = (path) => (path ? [...lineage(parentOf(path)), path] : []);
const folders = [...new Set(state.notes.flatMap((note) => lineage(note.folder)))];
const subfolders = (path) => event("folders.id", () => folders.filter((f) => parentOf(f) === path));
const idsIn = (path) => state.notes.filter((note) => note.folder === path).map((note) => note.id);
const folderById = (path) =>
  strict({
    name: event("folder.name", () => path.split("/").pop()),
    notes: strict({ id: event("folder.notes.id", () => idsIn(path)) }),
    folders: strict({ id: subfolders(path) }),
  });

const app = strict({
  running: () => state.running,
  notes: strict({
    ...getters("notes", (name) => state.notes.map((note) => valueOf(note, name))),
    byId: noteById,
  }),
  folders: strict({ id: subfolders(""), byId: folderById }),
});

const UTF8 = 4;
const initWithDataEncoding = (data, encoding) =>
  encoding === UTF8 ? { text: data.toString("utf8") } : refuse("that encoding");
const context = vm.createContext({
  Application: (name) => (name === "Notes" ? app : refuse(name)),
  ObjC: strict({ import: (name) => assert.equal(name, "Foundation"), unwrap: (it) => it.text }),
  $: strict({
    NSUTF8StringEncoding: UTF8,
    NSString: strict({ alloc: strict({ initWithDataEncoding }) }),
    NSFileHandle: strict({
      fileHandleWithStandardInput: strict({ readDataToEndOfFile: fs.readFileSync(0) }),
    }),
  }),
});
console.log(vm.runInContext(`${fs.readFileSync(scriptPath, "utf8")}\nrun([])`, context));
