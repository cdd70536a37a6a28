// Opens pages in frames of a given width and colour scheme, and reports a line for each check.
// browser.rs puts `inputs` in front of this.

class Page {
  constructor(name, width, scheme = "light") {
    this.frame = document.createElement("iframe");
    this.frame.style.cssText = `width: ${width}px; height: 800px; border: 0; color-scheme: ${scheme}`;
    this.frame.srcdoc = inputs.pages[name];
    document.body.append(this.frame);
  }
  get window() { return this.frame.contentWindow; }
  get root() { return this.frame.contentDocument.documentElement; }
  shown(selector) {
    const isShown = (it) => it.getClientRects().length > 0 && it.checkVisibility({ visibilityProperty: true });
    return [...this.root.querySelectorAll(selector)].filter(isShown);
  }
  one(selector) { return this.shown(selector)[0]; }
  texts(selector) { return this.shown(selector).map((it) => it.textContent.trim()); }
  style(element) { return this.window.getComputedStyle(element); }
  get state() { return this.root.querySelector("input").valueAsNumber; }
  click(element) {
    const { left, right } = box(element);
    element.dispatchEvent(new this.window.MouseEvent("click", { bubbles: true, clientX: (left + right) / 2 }));
  }
  press(key) { this.root.dispatchEvent(new this.window.KeyboardEvent("keydown", { bubbles: true, key })); }
  // What `look` gives in each state, from the last to the first.
  inEachState(look) {
    this.click(this.shown(".column").at(-1));
    const seen = [look()];
    while (this.state > 0 && seen.length < 100) {
      this.click(this.one('[data-by="-1"]'));
      seen.push(look());
    }
    return seen;
  }
  // Does what the browser does before it prints, as a frame cannot be given that medium.
  print() {
    for (const { media } of this.frame.contentDocument.styleSheets[0].cssRules) {
      if (media) media.mediaText = media.mediaText === "print" ? "all" : "not all";
    }
    this.window.dispatchEvent(new Event("beforeprint"));
  }
}

const box = (element) => element.getBoundingClientRect();
const within = (inner, outer) => box(inner).left >= box(outer).left - 1 && box(inner).right <= box(outer).right + 1;
const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
const distinct = (values) => [...new Set(values.map((value) => JSON.stringify(value)))].map((it) => JSON.parse(it));

// The texts whose contrast with what they stand on is below 4.5 to 1, by the formula of WCAG.
function faint(page) {
  const luminance = (colour) => {
    const linear = (value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);
    const [red, green, blue] = colour.match(/[\d.]+/g).map((value) => linear(value / 255));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
  };
  const ground = (element) => {
    const shape = element.matches("text") && element.parentElement.querySelector(":scope > :is(rect, circle)");
    const colour = shape ? page.style(shape).fill : page.style(element).backgroundColor;
    return colour === "rgba(0, 0, 0, 0)" ? ground(element.parentElement) : colour;
  };
  const hasText = (element) => [...element.childNodes].some((node) => node.nodeType === 3 && node.data.trim());
  return page.shown("body *").filter(hasText).filter((element) => {
    const ink = page.style(element)[element.matches("text") ? "fill" : "color"];
    const [darker, lighter] = [ink, ground(element)].map(luminance).sort((a, b) => a - b);
    return (lighter + 0.05) / (darker + 0.05) < 4.5;
  }).map((element) => element.textContent);
}

const wide = new Page("relay", 1280);
const phone = new Page("relay", 390, "dark");
const paper = new Page("relay", 718);
const sats = new Page("sats", 1280);
const grammar = new Page("grammar", 1280);
const batch = new Page("batch", 390);

// Each gives what it sees, and what it should.
const checks = {
  "the stepper moves the caption, the pointers and the arrow": () => [
    sats.inEachState(() => [sats.texts(".caption"), sats.texts(".pointer"), sats.texts(".arrow.now .name")].join(" / ")),
    [
      "Step 3 of 3, process 2: approach / next[2],last / approach",
      "Step 2 of 3, process 2: join / next[2],last / join",
      "Step 1 of 3, process 1: join / last / join",
      "Start /  / ",
    ],
  ],
  "a pointer has an arrow": () => {
    const arrows = () => sats.one(".wires path").getAttribute("d").split("M").length - 1;
    return [sats.inEachState(arrows), [2, 2, 1, 0]];
  },
  "a long run opens on its last step": () => [
    [wide, phone].map((page) => [page.texts(".column.now"), within(page.one(".column.now"), page.one(".pane"))]),
    [[["24"], true], [["24"], true]],
  ],
  "the timeline follows the stepper": () => [
    distinct(phone.inEachState(() => within(phone.one(".column.now"), phone.one(".pane")))),
    [true],
  ],
  "only the arrow that is taken is red, and only at the end": () => {
    const isRed = (path) => wide.style(path).stroke === wide.style(wide.one(".blame")).borderLeftColor;
    return [wide.inEachState(() => wide.shown(".arrow path").filter(isRed).length), [1, ...Array(24).fill(0)]];
  },
  "the names of pointers stand apart": () => {
    const clashes = () => {
      const boxes = wide.shown(".pointer, .card").map(box);
      return boxes.filter((a) => boxes.some((b) => a !== b && overlap(a, b))).length;
    };
    return [[wide.inEachState(() => wide.shown(".pointer").length)[0], distinct(wide.inEachState(clashes))], [10, [0]]];
  },
  "every stay has its whole name, clear of the marks of moves": () => {
    const names = wide.shown(".stay span");
    const cut = names.filter((name) => name.scrollWidth > name.clientWidth);
    const deep = wide.shown(".move").filter((move) => box(move).bottom > box(move.parentElement).top + 5);
    return [[names.length, cut.length, deep.length], [32, 0, 0]];
  },
  "a click on a stay picks a state in it": () => {
    const stays = [...wide.shown(".tracks .lane").at(-1).querySelectorAll(".stay")].slice(1);
    return [stays.map((stay) => (wide.click(stay), wide.state)), [22, 23, 24]];
  },
  "the arrow keys work with nothing in focus, and stop at the end": () => {
    wide.click(wide.shown(".column").at(-1));
    return [["ArrowLeft", "ArrowRight", "ArrowRight"].map((key) => (wide.press(key), wide.state)), [23, 24, 24]];
  },
  "on a phone nothing leaves the screen, and a formula has the whole width": () => {
    const outside = (page) => page.shown(".badge, .card, .pointer, button").filter((it) => !within(it, page.root));
    const fits = (page) => page.root.scrollWidth <= page.root.clientWidth && outside(page).length === 0;
    const seen = [fits(phone), fits(batch), phone.shown(".process").length, box(phone.one(".formula")).width > 300];
    return [seen, [true, true, 8, true]];
  },
  "buttons and cards stay where they are": () => [
    distinct(phone.inEachState(() => phone.shown(".controls button, .card").map(box))).length,
    1,
  ],
  "a wide automaton stays readable, and can be seen whole": () => {
    const drawing = phone.one(".drawing svg");
    const scale = box(drawing).width / drawing.getAttribute("width");
    const before = within(drawing, phone.root);
    phone.click(phone.one(".fit"));
    return [[scale > 0.84, before, within(drawing, phone.root)], [true, false, true]];
  },
  "the page is dark where the system is": () => [
    [wide, phone].map((page) => page.style(page.root).colorScheme),
    ["light", "dark"],
  ],
  "all text has contrast": () => [
    [wide, phone, grammar].flatMap((page) => (page.click(page.shown(".column").at(-1)), faint(page))),
    [],
  ],
  "the picture of a grammar's instance follows the stepper": () => {
    const seen = grammar.inEachState(() => [grammar.texts(".instance .name").join(), grammar.texts(".arrow.now .name")]);
    const expected = [["watching,sending,sending", ["seize"]], ["watching,ready,listening", ["in", "out"]], ["holding,listening,listening", []]];
    return [[seen[0], seen.at(-2), seen.at(-1)], expected];
  },
  "paper has every column and every step, and ends on the violation": () => {
    paper.press("ArrowLeft");
    paper.print();
    const whole = paper.shown(".column").filter((it) => within(it, it.closest(".pane")) && within(it, paper.root));
    const rows = paper.shown(".steps tr").filter((row) => row.cells[0].textContent && within(row, paper.root));
    const seen = [whole.length, rows.length, paper.state, within(paper.one(".drawing svg"), paper.root)];
    paper.window.dispatchEvent(new Event("afterprint"));
    return [[...seen, paper.state, paper.shown(".strip, .steps tr").length], [25, 24, 24, true, 23, 0]];
  },
  "a batch prints its runs": () => {
    const before = batch.shown(".steps tr").length;
    batch.print();
    return [[before, batch.shown(".steps tr").length > 0], [0, true]];
  },
  "names stay text": () => [
    [".job-name", ".verdicts tbody th", ".stay", ".pointer", ".location text"].map((it) => batch.texts(it)[0].startsWith(inputs.hostile)),
    Array(5).fill(true),
  ],
};

function verdict([name, check]) {
  try {
    const [seen, expected] = check().map((it) => JSON.stringify(it));
    return seen === expected ? `ok: ${name}` : `FAILED: ${name}: ${seen} is not ${expected}`;
  } catch (error) {
    return `FAILED: ${name}: ${error}`;
  }
}

addEventListener("load", () => {
  const report = document.createElement("pre");
  report.textContent = Object.entries(checks).map(verdict).join("\n");
  document.body.replaceChildren(report);
});
