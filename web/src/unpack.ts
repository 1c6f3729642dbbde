// A file's bytes, unpacked if they are gzip.
const mostMebibytes = 256;

export function checkSize(bytes: number, name: string): void {
  if (bytes > mostMebibytes * 2 ** 20) {
    throw new Error(`${name}: this page reads up to ${String(mostMebibytes)} MiB; the smfit command reads more`);
  }
}

const startsMember = (bytes: Uint8Array, at: number) => bytes[at] === 0x1f && bytes[at + 1] === 0x8b && bytes[at + 2] === 8;

/** Absent unless the data is one whole member. It stops early once it has more than `room` bytes. */
async function inflate(member: Blob, room: number): Promise<Blob | undefined> {
  const reader = member.stream().pipeThrough(new DecompressionStream("gzip")).getReader();
  const pieces = [];
  try {
    for (let piece; room >= 0 && (piece = (await reader.read()).value); room -= piece.length) pieces.push(piece);
  } catch {
    return undefined;
  }
  return new Blob(pieces);
}

export async function bytesOf(content: Blob, name: string): Promise<Uint8Array> {
  const bytes = new Uint8Array(await content.arrayBuffer());
  if (!startsMember(bytes, 0)) return bytes;
  // A browser unpacks one member at a time, and only trying shows where one ends.
  const mostFalseEnds = 16;
  let unpacked = new Blob();
  let start = 0;
  for (let end = 1, falseEnds = 0; end <= bytes.length && falseEnds <= mostFalseEnds; ++end) {
    if (end < bytes.length && !startsMember(bytes, end)) continue;
    const member = await inflate(content.slice(start, end), mostMebibytes * 2 ** 20 - unpacked.size);
    falseEnds = member ? 0 : falseEnds + 1;
    if (!member) continue;
    unpacked = new Blob([unpacked, member]);
    checkSize(unpacked.size, name);
    start = end;
  }
  if (start < bytes.length) throw new Error(`${name}: damaged: its gzip data does not unpack`);
  return new Uint8Array(await unpacked.arrayBuffer());
}
