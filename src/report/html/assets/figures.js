// What the pictures need once they are laid out: arrows between cards, and scrolling to what matters.

// Scrolls `pane` alone, and only if `part` is not in full view, so that it stands in the middle.
function reveal(pane, part) {
  if (!part) return;
  const outer = pane.getBoundingClientRect();
  const inner = part.getBoundingClientRect();
  if (inner.left < outer.left || inner.right > outer.right) {
    pane.scrollLeft += (inner.left + inner.right - outer.left - outer.right) / 2;
  }
  if (inner.top < outer.top || inner.bottom > outer.bottom) {
    pane.scrollTop += inner.top - outer.top;
  }
}

// A curve from each card to the name of its pointer. It is left out where a row of cards lies between the two.
function drawWires(state) {
  const origin = state.getBoundingClientRect();
  const cards = [...state.querySelectorAll(".card")].map((card) => card.getBoundingClientRect());
  const lines = [...state.querySelectorAll("[data-pointer]")];
  const sources = new Map(lines.map((line) => [line.dataset.pointer, line.closest(".card")]));
  const point = (x, y) => `${x - origin.left} ${y - origin.top}`;
  let path = "";
  for (const name of state.querySelectorAll(".incoming > .now > .pointer")) {
    const from = sources.get(name.textContent).getBoundingClientRect();
    const to = name.parentElement.getBoundingClientRect();
    const rowBetween = cards.some((card) => card.top > from.bottom && card.top < to.top);
    if (rowBetween || to.top < from.top) continue;
    const middle = (to.left + to.right) / 2;
    if (name.closest(".above")) {
      const x = Math.min(Math.max(middle, from.left + 16), from.right - 16);
      const bend = (from.bottom + to.top) / 2;
      path += `M${point(x, from.bottom)}C${point(x, bend)} ${point(middle, bend)} ${point(middle, to.top)}`;
    } else {
      const x = middle < from.left ? from.left + 10 : from.right - 10;
      const bend = to.bottom + 22;
      path += `M${point(x, from.bottom)}C${point(x, bend)} ${point(middle, bend)} ${point(middle, to.bottom)}`;
    }
  }
  state.querySelector(".wires path").setAttribute("d", path);
}

// Offers to shrink a drawing that is too wide, which can then be scrolled with the keys too.
function offerFit(drawing) {
  const figure = drawing.parentElement;
  const scrolls = drawing.scrollWidth > drawing.clientWidth;
  figure.querySelector(".fit").hidden = !scrolls && !figure.classList.contains("fitted");
  drawing.toggleAttribute("data-scrolls", scrolls);
  drawing.tabIndex = scrolls ? 0 : -1;
}

// Brings the pictures in `panel` in line with its state and its size.
function refresh(panel) {
  panel.querySelectorAll(".state").forEach(drawWires);
  panel.querySelectorAll(".drawing").forEach(offerFit);
  for (const pane of panel.querySelectorAll(".pane, .drawing, .transitions")) {
    reveal(pane, pane.querySelector(".column.now, .arrow.now rect, .member.now, .transition.now")
      ?? pane.querySelector(".frame.now")
      ?? pane.querySelector(".entry"));
  }
}

// A panel also changes its size when the job that it is in is opened.
const resizes = new ResizeObserver((entries) => entries.forEach((entry) => refresh(entry.target)));
for (const panel of document.querySelectorAll(".panel")) {
  refresh(panel);
  resizes.observe(panel);
}

for (const button of document.querySelectorAll(".fit")) {
  button.addEventListener("click", () => {
    button.setAttribute("aria-pressed", button.closest("figure").classList.toggle("fitted"));
  });
}
