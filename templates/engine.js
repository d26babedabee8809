// The Quarto engine for {study} cells. It hands the document to Python and returns the Markdown.

import { basename, dirname, join } from "node:path";
import { existsSync } from "node:fs";

const STUDY = /^[ \t]*`{3,}\s*\{study\}|`\{study\} /m;
let quarto, latest;

// samplebook's own commands start Quarto early, on a document's header alone. They then put the
// finished Markdown beside it and send a byte, so Quarto starts up while Python computes.
const isStaged = (file) => existsSync(`${file}.waiting`);

async function staged(file) {
  while (!existsSync(`${file}.finished`)) {
    if ((await Deno.stdin.read(new Uint8Array(1))) === null) Deno.exit(1);
  }
  return { markdown: Deno.readTextFileSync(`${file}.finished`), supporting: [] };
}

async function askPython(request) {
  const python = new Deno.Command(Deno.env.get("SAMPLEBOOK_PYTHON") ?? "python3", {
    args: ["-P", "-m", "samplebook.publishing.engine"],
    stdin: "piped",
    stdout: "piped",
  }).spawn();
  await new Blob([JSON.stringify(request)]).stream().pipeTo(python.stdin);
  const { success, stdout } = await python.output();
  const answer = success ? JSON.parse(new TextDecoder().decode(stdout)) : { error: "Python failed." };
  if (answer.error) throw Object.assign(new Error(answer.error), { stack: undefined });
  return answer;
}

async function computed({ target, params, format, tempDir }) {
  const path = Deno.realPathSync(target.source);
  const assets = `${basename(target.source, ".qmd")}_files/figure-any`;
  const request = { source: target.markdown.value, path, params: params ?? {}, assets };
  // The formats of one render share a temporary folder, and so one computation.
  const key = JSON.stringify([request, dirname(tempDir)]);
  if (latest?.key !== key) latest = { key, ...(await askPython(request)) };

  const own = (text) => text.replaceAll("_files/figure-any", `_files/figure-${format.identifier["base-format"]}`);
  const folder = join(dirname(path), own(assets));
  Deno.mkdirSync(folder, { recursive: true });
  for (const [name, base64] of Object.entries(latest.files)) {
    Deno.writeFileSync(join(folder, name), Uint8Array.from(atob(base64), (c) => c.charCodeAt(0)));
  }
  return { markdown: own(latest.markdown), supporting: [dirname(folder)] };
}

export default {
  name: "study",
  init: (api) => (quarto = api),
  defaultExt: ".qmd",
  defaultYaml: () => [],
  defaultContent: () => ["```{study}", "summary", "```"],
  validExtensions: () => [],
  claimsFile: (file, ext) => ext === ".qmd" && (isStaged(file) || STUDY.test(Deno.readTextFileSync(file))),
  claimsLanguage: (language) => language === "study",
  canFreeze: false,
  generatesFigures: true,
  launch: () => ({
    name: "study",
    canFreeze: false,
    markdownForFile: async (file) => quarto.mappedString.fromFile(file),
    partitionedMarkdown: async (file) => quarto.markdownRegex.partition(Deno.readTextFileSync(file)),
    target: async (file, _quiet, markdown = quarto.mappedString.fromFile(file)) => ({
      source: file,
      input: file,
      markdown,
      metadata: quarto.markdownRegex.extractYaml(markdown.value),
    }),
    execute: async (options) => ({
      engine: "study",
      filters: [],
      ...(await (isStaged(options.target.source) ? staged(options.target.source) : computed(options))),
    }),
    dependencies: async () => ({ includes: {} }),
    postprocess: async () => {},
  }),
};
