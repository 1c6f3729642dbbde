// The library speaks to a terminal. Here its messages name what the page has.

/** The fields that have a label of their own. The others show their option. */
export const labels: Partial<Record<string, string>> = {
  gpu: "GPU",
  compare: "Compare with",
  block: "Block",
  grid: "Grid",
  problem: "Problem size",
  regs: "Registers",
  smem: "Static shared",
  "dyn-smem": "Dynamic shared",
  args: "Arguments",
  "old-block": "Old block",
  "old-grid": "Old grid",
  "old-dyn-smem": "Old dynamic shared",
};

export const notLoaded = "smfit could not be loaded. Check your connection, and reload the page";

const addLog = "add a log of `nvcc -Xptxas -v`";
const addPtx = "add the PTX of `nvcc -ptx -lineinfo`";

const rewordings: [RegExp, string][] = [
  [/[.;] (`smfit (devices|inspect)[^`]*` (lists|measures)|--devices adds|Give it to --devices).*/, ""],
  [/^--block is needed.*/, "--block: it is needed, such as 256. “Find a launch” chooses one"],
  [/it is neither a CUDA binary.*/, `it is neither PTX, a compiler's log, a profile nor a recording. For CUDA source, ${addPtx}`],
  [/this JSON is neither.*/, "this JSON is neither a trace, a recording, nor from `smfit tune` or `smfit inspect`"],
  [/Triton's metadata needs the cubin.*/, "it is Triton's metadata. Add the kernel's PTX, which lies beside it"],
  [/The file has only PTX.*/, `PTX has no register count. Type one in --regs, or ${addLog}`],
  [/(The file has no PTX|No file has this kernel).*/, `To check the launch, ${addPtx}`],
  [/Name the program with another --from, or give/, `Either ${addLog}, or type them in`],
  [/, but .* with another --from/, `. To check them, ${addPtx}`],
  [/^check needs the kernel's code.*/, `--old-block: comparing needs the kernel's code; ${addPtx}`],
  [/name its file with --from/, addPtx],
];

export function inPageWords(message: string): string {
  const reworded = rewordings.reduce((text, [from, to]) => text.replace(from, to), message);
  return reworded.replace(/`[^`]*`|(?<![\w'])--([a-z-]+)/g, (whole, name: string | undefined) => {
    const label = labels[name ?? ""];
    return label ? `“${label}”` : whole;
  });
}

/** The option that a message is about. */
export const optionIn = (message: string) => (message.startsWith("check needs") ? "old-block" : /--([a-z-]+)/.exec(message)?.[1]);
