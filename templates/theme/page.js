// Search, the contents and wide tables. A page reads well without any of this.

(() => {
  const shared = new URL(".", document.currentScript.src);
  const element = (tag, properties, ...children) => {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  };

  // Search

  const box = element("input", { type: "search", placeholder: "Search", ariaLabel: "Search the reports" });
  const status = element("p", { role: "status" });
  const list = element("ol");
  const results = element("div", { className: "results", hidden: true }, status, list);
  const form = element("form", { role: "search" }, box, results);
  document.querySelector(".masthead").append(form);

  const folded = (text) => text.normalize("NFD").replace(/[\u0300-\u036f]/g, "").toLowerCase().normalize("NFC");
  let loading;
  const load = () =>
    (loading ??= new Promise((onload) =>
      document.head.append(element("script", { src: new URL("search.js", shared), onload })),
    ).then(() =>
      window.searchIndex.flatMap(([page, report, sections]) =>
        sections.map(([anchor, heading, text]) => ({
          href: new URL(`../${page}${anchor && "#" + anchor}`, shared),
          title: anchor ? `${report} › ${heading}` : report,
          text,
          places: [heading, report, text].map(folded),
        })),
      ),
    ));

  function excerpt({ text, places }, word) {
    const at = places[2].indexOf(word);
    if (at < 0) return [text.slice(0, 140)];
    const start = at > 50 ? text.indexOf(" ", at - 50) + 1 : 0;
    const end = at + word.length;
    const before = (start ? "… " : "") + text.slice(Math.min(start, at), at);
    return [before, element("mark", {}, text.slice(at, end)), text.slice(end).replace(/^(.{90}\S*) .*/, "$1 …")];
  }

  async function search() {
    const sections = await load();
    const words = folded(box.value).split(/\s+/).filter(Boolean);
    // Every word must be found; one in a heading counts most, and one in the text least.
    const weight = (section, word) => [8, 2, 1].reduce((sum, w, i) => sum + w * section.places[i].includes(word), 0);
    const hits = sections
      .map((section) => ({ section, score: words.reduce((product, word) => product * weight(section, word), 1) }))
      .filter(({ score }) => score && words.length)
      .sort((a, b) => b.score - a.score);
    status.textContent = hits.length > 20 ? `The best 20 of ${hits.length} results` : `${hits.length || "No"} result${hits.length === 1 ? "" : "s"}`;
    list.replaceChildren(
      ...hits.slice(0, 20).map(({ section }) =>
        element("li", {}, element("a", { href: section.href }, element("b", {}, section.title), element("span", {}, ...excerpt(section, words[0])))),
      ),
    );
    results.hidden = !words.length;
  }

  box.onfocus = box.oninput = search;
  form.onsubmit = (event) => {
    event.preventDefault();
    list.querySelector("a")?.click();
  };
  form.onkeydown = (event) => {
    const stops = [box, ...list.querySelectorAll("a")];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      stops[stops.indexOf(document.activeElement) + step]?.focus();
    } else if (event.key === "Escape") {
      box.value = "";
      box.focus();
      results.hidden = true;
    }
  };
  for (const type of ["click", "focusin"]) {
    addEventListener(type, ({ target }) => {
      if (!form.contains(target) || (type === "click" && target.closest("a"))) results.hidden = true;
    });
  }
  addEventListener("keydown", (event) => {
    if (event.key === "/" && !event.target.closest("input, textarea")) {
      event.preventDefault();
      box.focus();
    }
  });

  // The contents stand open in the margin of a wide window, and mark the section being read.

  const contents = document.querySelector("#TOC details");
  if (contents) {
    const wide = matchMedia("(min-width: 72rem)");
    (wide.onchange = () => (contents.open = wide.matches))();
    const links = [...contents.querySelectorAll("a")];
    const top = (link) => document.getElementById(decodeURIComponent(link.hash.slice(1)))?.getBoundingClientRect().top;
    addEventListener("scroll", () => {
      const current = links.findLast((link) => top(link) < innerHeight / 4);
      for (const link of links) link.ariaCurrent = link === current ? "location" : null;
    });
  }

  // Whatever scrolls sideways must be within the keyboard's reach.

  const reach = new ResizeObserver((entries) => {
    for (const { target } of entries) {
      if (target.scrollWidth > target.clientWidth + 1) target.tabIndex = 0;
      else target.removeAttribute("tabindex");
    }
  });
  for (const table of document.querySelectorAll("main table")) {
    const scroller = element("div", { className: "scroller" });
    table.replaceWith(scroller);
    scroller.append(table);
  }
  document.fonts.ready.then(() => {
    for (const each of document.querySelectorAll(".scroller, pre, math[display=block]")) reach.observe(each);
  });

  // Every table's link reads "CSV", which tells them apart only for the eye.
  for (const link of document.querySelectorAll("a.csv")) {
    const caption = link.closest("p").previousElementSibling?.querySelector("figcaption b");
    link.ariaLabel = `CSV of ${caption?.textContent ?? "the table"}`;
  }
  addEventListener("beforeprint", () => document.querySelectorAll(".fold").forEach((fold) => (fold.open = true)));
})();
