// Reads Apple Notes for osascript.py (JavaScript for Automation). It never changes a note.
// Each call such as `notes.name()` is one slow Apple event, so whole columns are fetched at once.
// It asks for `plaintext` and never for `body`, which carries every picture as base64.

ObjC.import("Foundation");

const KEPT_CHANGING = 1001;
const FATAL = [-1743, -1712, -600, -609]; // Denied, timed out, not running, quit

// Half an emoji, as a cut title can end in, could not be stored.
const whole = (text) => (text || "").replace(/[\ud800-\udfff]/gu, "\ufffd");

// Columns are matched by position, and an edit between two calls reorders them.
function steadily(app, readColumns) {
  for (let attempt = 0; attempt < 3; attempt++) {
    const ids = app.notes.id();
    const columns = readColumns();
    const aligned = Object.values(columns).every((column) => column.length === ids.length);
    if (aligned && String(app.notes.id()) === String(ids)) return { ids, ...columns };
  }
  throw { errorNumber: KEPT_CHANGING };
}

function folderNamesByNote(app) {
  const names = new Map();
  const seen = new Set();
  const waiting = app.folders.id();
  for (const folderId of waiting) {
    if (seen.has(folderId)) continue;
    seen.add(folderId);
    unlessGone(() => {
      const folder = app.folders.byId(folderId);
      const name = whole(folder.name());
      for (const id of folder.notes.id()) names.set(id, [...(names.get(id) || []), name]);
      waiting.push(...folder.folders.id());
    });
  }
  return names;
}

// What this leaves out is counted and reported by the caller.
function unlessGone(read) {
  try {
    return [read()];
  } catch (error) {
    if (FATAL.includes(error.errorNumber)) throw error;
    return [];
  }
}

// A locked note is readable while the user has it unlocked, so the lock is checked after the text.
const textOf = (id, text, locked) => (locked ? { id, locked } : { id, text: whole(text) });

const ANSWERS = {
  list(app, { mayLaunch }) {
    if (!mayLaunch && !app.running()) return null;
    const all = steadily(app, () => ({
      titles: app.notes.name(),
      created: app.notes.creationDate(),
      modified: app.notes.modificationDate(),
      locked: app.notes.passwordProtected(),
    }));
    const folders = folderNamesByNote(app);
    return all.ids.map((id, row) => ({
      id,
      title: whole(all.titles[row]),
      folders: folders.get(id) || [],
      created: Number(all.created[row]) || null,
      modified: Number(all.modified[row] || all.created[row]),
      locked: all.locked[row],
    }));
  },

  allTexts(app, { ids }) {
    const wanted = new Set(ids);
    const all = steadily(app, () => ({
      texts: app.notes.plaintext(),
      locked: app.notes.passwordProtected(),
    }));
    return all.ids.flatMap((id, row) =>
      wanted.delete(id) ? [textOf(id, all.texts[row], all.locked[row])] : [],
    );
  },

  texts(app, { ids }) {
    return ids.flatMap((id) =>
      unlessGone(() => {
        const note = app.notes.byId(id);
        return textOf(id, note.plaintext(), note.passwordProtected());
      }),
    );
  },
};

function run() {
  const input = $.NSFileHandle.fileHandleWithStandardInput.readDataToEndOfFile;
  const text = $.NSString.alloc.initWithDataEncoding(input, $.NSUTF8StringEncoding);
  const request = JSON.parse(ObjC.unwrap(text));
  try {
    return JSON.stringify({ answer: ANSWERS[request.ask](Application("Notes"), request) });
  } catch (error) {
    if (!error.errorNumber) throw error;
    return JSON.stringify({ error: error.errorNumber });
  }
}
