// Runs the library off the page's thread, one request at a time.
import type { Failure, Request } from "./protocol.js";
import load from "./smfit.js";
import { bytesOf } from "./unpack.js";
import { notLoaded } from "./wording.js";

// What the library prints is news of a request that is under way.
const loading = load({
  print: (line) => {
    postMessage(JSON.parse(line));
  },
}).catch(() => undefined);
const openKeys = new Set<string>();

async function replyTo(request: Request): Promise<object> {
  const library = await loading;
  if (!library) return { error: notLoaded };
  const call = (body: object) => {
    const address = library.stringToNewUTF8(JSON.stringify(body));
    const reply = library.UTF8ToString(library._smfit_call(address));
    library._free(address);
    return JSON.parse(reply) as object | Failure;
  };
  // Files are listed while they are only tried out, so it takes a question to show which are done with.
  for (const key of "settings" in request ? openKeys : []) {
    if (request.files.some((file) => file.key === key)) continue;
    call({ call: "close", key });
    openKeys.delete(key);
  }
  for (const { key, name, content } of request.files.filter(({ key }) => !openKeys.has(key))) {
    const bytes = await bytesOf(content, name);
    const address = library._smfit_room(bytes.length); // first, as it can move the heap
    library.HEAPU8.set(bytes, address);
    const opened = call({ call: "open", key, name });
    if ("error" in opened) return opened;
    openKeys.add(key);
  }
  return call(request);
}

let previous = Promise.resolve();
addEventListener("message", ({ data }: MessageEvent<Request>) => {
  previous = previous
    .then(() => replyTo(data))
    .catch((error: unknown) => ({ error: error instanceof Error ? error.message : String(error) }))
    .then((reply) => {
      postMessage(reply);
    });
});
