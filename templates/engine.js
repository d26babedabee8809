// The Quarto engine for {study} and {python} cells. Python runs them, and this returns the Markdown.

import { basename, dirname, extname, join, relative, resolve } from "node:path";
import { existsSync } from "node:fs";

let quarto, latest;
let known = { claims: {}, since: 0 };

// samplebook's own commands start Quarto early, on a document's header alone. They then put the
// finished Markdown beside it and send a byte, so Quarto starts up while Python computes.
const isStaged = Deno.env.has("SAMPLEBOOK_STAGED");

async function staged(file) {
  console.error(`samplebook-document: ${relative(Deno.cwd(), file)}`); // The warnings that follow are about it.
  while (!existsSync(`${file}.finished`)) {
    if ((await Deno.stdin.read(new Uint8Array(1))) === null) Deno.exit(1);
  }
  return JSON.parse(Deno.readTextFileSync(`${file}.finished`));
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
  if (isStaged) return existsSync(`${file}.waiting`);
  const path = resolve(file);
  if (!(path in known.claims) || Deno.statSync(path).mtime > known.since) {
    known = { since: Date.now(), ...askPython("claims", { path }) };
  }
  return known.claims[path];
}

function computed({ target, params, format, tempDir }) {
  const path = resolve(target.source);
  const assets = `${basename(path, extname(path))}_files/figure-any`;
  const request = { path, params: params ?? {}, assets };
  // The formats of one render share a temporary folder, and so one computation.
  const key = JSON.stringify([request, target.markdown.value, dirname(tempDir)]);
  if (latest?.key !== key) latest = { key, ...askPython("markdown", request) };

  const own = (text) => text.replaceAll("_files/figure-any", `_files/figure-${format.identifier["base-format"]}`);
  const folder = join(dirname(path), own(assets));
  for (const [name, base64] of Object.entries(latest.files)) {
    Deno.mkdirSync(folder, { recursive: true });
    Deno.writeFileSync(join(folder, name), Uint8Array.from(atob(base64), (c) => c.charCodeAt(0)));
  }
  return { markdown: own(latest.markdown), cells: structuredClone(latest.cells) };
}

// Quarto's Jupyter support lays out each {python} cell and its output, by the cell's own options.
async function withPythonCells(markdown, outputs, options) {
  const { format, target, tempDir } = options;
  const parts = markdown.split(/^([ \t]*)\ue000cell (\d+)\ue000$/m);
  const cells = [];
  for (let at = 0; at < parts.length; at += 3) {
    const [text, indent, number] = parts.slice(at, at + 3);
    cells.push({ cell_type: "markdown", metadata: {}, source: [text] });
    if (number) cells.push({ ...outputs[number], metadata: indent ? { "md-indent": indent } : {} });
  }
  const notebook = { cells, metadata: { kernelspec: { name: "python3", language: "python" } } };
  const result = await quarto.jupyter.toMarkdown(notebook, {
    executeOptions: options,
    language: "python",
    fixups: "minimal",
    assets: quarto.jupyter.assets(target.input, format.pandoc.to),
    execute: format.execute,
    toHtml: quarto.format.isHtmlCompatible(format),
    toLatex: quarto.format.isLatexOutput(format.pandoc),
    toMarkdown: quarto.format.isMarkdownOutput(format),
    toPresentation: quarto.format.isPresentationOutput(format.pandoc),
    figFormat: format.execute["fig-format"],
    figDpi: format.execute["fig-dpi"],
  });
  return {
    markdown: result.cellOutputs.map((cell) => cell.markdown).join(""),
    // For any HTML, even a table, Quarto would fetch the libraries of widgets from another site.
    includes: /<script|javascript|widget-view/.test(JSON.stringify(outputs)) ? quarto.jupyter.resultIncludes(tempDir, result.dependencies) : {},
    preserve: result.htmlPreserve,
    postProcess: Object.keys(result.htmlPreserve ?? {}).length > 0,
  };
}

async function execute(options) {
  const { source } = options.target;
  const { markdown, cells } = isStaged ? await staged(source) : computed(options);
  const laidOut = cells.length ? await withPythonCells(markdown, cells, options) : { markdown };
  const folder = resolve(dirname(source), `${basename(source, extname(source))}_files`);
  const { identifier, metadata, pandoc } = options.format;
  const defaults = Object.entries((identifier["base-format"] === "docx" && metadata["word-defaults"]) || {});
  const unset = Object.fromEntries(defaults.filter(([key]) => !(key in pandoc)));
  return { engine: "study", pandoc: unset, filters: [], supporting: existsSync(folder) ? [folder] : [], ...laidOut };
}

// Quarto empties a website's folder before it renders, even if it then fails. Here the ledger
// decides what goes, so that a user's own files and the last good pages stay.
function keepTheSite() {
  const remove = Deno.removeSync;
  const holdsWork = (path) =>
    resolve(path) === known.site ||
    [...Deno.readDirSync(path)].some(({ name }) => name === ".samplebook.json" || name.endsWith(".qmd"));
  const isTemporary = (path) => /quarto-session|[\\/]\.quarto[\\/]/.test(path);
  Deno.removeSync = (path, options) => {
    const isFolder = options?.recursive && existsSync(path) && Deno.statSync(path).isDirectory;
    if (!isFolder || isTemporary(path) || !holdsWork(path)) remove(path, options);
  };
}

// `change` is given each program that Quarto starts, and may return other arguments for it.
function changeCommands(change) {
  const { Command } = Deno;
  Deno.Command = function (program, options) {
    const run = (args) => new Command(program, { args }).outputSync().success;
    const args = change(options?.args ?? [], run);
    return new Command(program, args ? { ...options, args } : options);
  };
}

// Quarto compiles Bootstrap at every render. See samplebook/publishing/styles.py.
function withKeptStyles(args, run) {
  const at = args.findIndex((argument) => argument.endsWith(".scss"));
  if (at < 0 || !args[at + 1]?.endsWith(".css")) return;
  const [source, output] = [Deno.readTextFileSync(args[at]), args[at + 1]];
  const file = `${Deno.env.get("SAMPLEBOOK_STYLES")}-${source.length}.json`;
  try {
    let kept = existsSync(file) && JSON.parse(Deno.readTextFileSync(file));
    if (kept.source !== source) {
      if (!run(args)) return;
      kept = { source, css: Deno.readTextFileSync(output) };
      Deno.writeTextFileSync(`${file}.${Deno.pid}`, JSON.stringify(kept));
      Deno.renameSync(`${file}.${Deno.pid}`, file);
    }
    Deno.writeTextFileSync(output, kept.css);
  } catch {
    return; // The cache cannot be used.
  }
  // Quarto now needs only a process that ends well.
  return [...args.slice(0, at), "--version"];
}

const RAW_MARKUP = /^```\{=\w+\}\n[^`]*```$|`\{=\w+\}/gm;
const CODE = /```|~~~|`\{/;

// Pandoc spends a fifth of its time on collecting garbage, so it gets a larger heap. It spends a
// tenth on loading Quarto's grammars for highlighting, which a document without code can do without.
function withLighterPandoc(args) {
  const [defaults, input] = args.slice(args.indexOf("--defaults") + 1);
  if (args[0] !== "+RTS" || !args.includes("--defaults") || !input?.endsWith(".md")) return;
  if (!CODE.test(Deno.readTextFileSync(input).replace(RAW_MARKUP, ""))) {
    Deno.writeTextFileSync(defaults, Deno.readTextFileSync(defaults).replace(/^syntax-definitions:\n( .*\n?)+/m, ""));
  }
  return args.toSpliced(1, 0, "-A16m", "-O256m");
}

// By this time the post-render step tells Quarto's files from the others. File times run a little late.
const noteTheStart = () => Deno.env.set("SAMPLEBOOK_STARTED", String(Date.now() - 20));

export default {
  name: "study",
  init: (api) => {
    if (!quarto && !isStaged) keepTheSite(), noteTheStart();
    if (!quarto && Deno.env.has("SAMPLEBOOK_STYLES")) changeCommands(withKeptStyles);
    if (!quarto && isStaged) changeCommands(withLighterPandoc);
    quarto = api;
  },
  defaultExt: ".qmd",
  defaultYaml: () => [],
  defaultContent: () => ["```{study}", "summary", "```"],
  validExtensions: () => [],
  claimsFile: (file, ext) => [".qmd", ".md"].includes(ext) && isOurs(file),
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
    execute,
    dependencies: async () => ({ includes: {} }),
    postprocess: async (options) => quarto.text.postProcessRestorePreservedHtml(options),
  }),
};
