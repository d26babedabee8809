// The Quarto engine for {study} cells. It hands the document to Python and returns the Markdown.

import { basename, dirname, join, resolve } from "node:path";
import { existsSync } from "node:fs";

let quarto, latest;
let known = { claims: {}, since: 0 };

// samplebook's own commands start Quarto early, on a document's header alone. They then put the
// finished Markdown beside it and send a byte, so Quarto starts up while Python computes.
const isStaged = (file) => existsSync(`${file}.waiting`);

async function staged(file) {
  while (!existsSync(`${file}.finished`)) {
    if ((await Deno.stdin.read(new Uint8Array(1))) === null) Deno.exit(1);
  }
  return { markdown: Deno.readTextFileSync(`${file}.finished`), supporting: [] };
}

// The request goes in a file, because Quarto cannot wait for a claim and Deno cannot pipe at once.
function askPython(question, request) {
  const file = Deno.makeTempFileSync();
  Deno.writeTextFileSync(file, JSON.stringify(request));
  const { success, stdout } = new Deno.Command(Deno.env.get("SAMPLEBOOK_PYTHON") ?? "python3", {
    args: ["-P", "-m", "samplebook.publishing.engine", question, file],
    stderr: "inherit",
  }).outputSync();
  Deno.removeSync(file);
  const answer = success ? JSON.parse(new TextDecoder().decode(stdout)) : { error: "Python failed." };
  if (answer.error) throw Object.assign(new Error(answer.error), { stack: undefined });
  return answer;
}

// Python's parser says which documents have cells for another engine, once for the whole project.
function isOurs(file) {
  if (Deno.env.has("SAMPLEBOOK_STAGED")) return isStaged(file);
  const path = resolve(file);
  if (!(path in known.claims) || Deno.statSync(path).mtime > known.since) {
    known = { since: Date.now(), ...askPython("claims", { path }) };
  }
  return known.claims[path];
}

function computed({ target, params, format, tempDir }) {
  const path = resolve(target.source);
  const assets = `${basename(target.source, ".qmd")}_files/figure-any`;
  const request = { path, params: params ?? {}, assets };
  // The formats of one render share a temporary folder, and so one computation.
  const key = JSON.stringify([request, target.markdown.value, dirname(tempDir)]);
  if (latest?.key !== key) latest = { key, ...askPython("markdown", request) };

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
  claimsFile: (file, ext) => ext === ".qmd" && isOurs(file),
  // Quarto would also offer the languages of cells that are only shown.
  claimsLanguage: () => false,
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
