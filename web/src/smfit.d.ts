// What Emscripten makes of bindings.cpp.
export default function load(options: { print: (line: string) => void }): Promise<{
  HEAPU8: Uint8Array;
  stringToNewUTF8(text: string): number;
  UTF8ToString(address: number): string;
  _free(address: number): void;
  _smfit_call(request: number): number;
  _smfit_room(bytes: number): number;
}>;
