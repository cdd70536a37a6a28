// Paper shows every run whole and at its end. Afterwards the page is as the reader left it.

// With the names beside it, a strip this wide fits on A4 and on Letter.
const STRIP_WIDTH = 500;
// Each strip is a copy of the whole, so a very long timeline prints only its end. The table has all the steps.
const MOST_STRIPS = 20;

// Copies of `timeline` that each show as many of its columns as fit on the paper.
function strips(timeline) {
  const spans = [{ left: 0, width: 0 }];
  for (const column of timeline.querySelectorAll(".column")) {
    const width = Number(column.style.flexGrow);
    const span = spans.at(-1);
    if (span.width > 0 && span.width + width > STRIP_WIDTH) {
      spans.push({ left: span.left + span.width, width });
    } else {
      span.width += width;
    }
  }
  if (spans.length === 1) return [];
  return spans.slice(-MOST_STRIPS).map(({ left, width }) => {
    const strip = timeline.cloneNode(true);
    strip.classList.add("strip");
    strip.querySelector(".pane").style.flex = `0 0 ${width}px`;
    const tracks = strip.querySelector(".tracks");
    tracks.style.width = tracks.style.minWidth;
    tracks.style.marginLeft = `${-left}px`;
    return strip;
  });
}

let undo = [];

addEventListener("beforeprint", () => {
  for (const details of document.querySelectorAll("details:not([open])")) {
    details.open = true;
    undo.push(() => (details.open = false));
  }
  for (const run of runs) {
    const slider = sliderOf(run);
    const state = slider.value;
    show(run, slider.max);
    undo.push(() => show(run, state));
  }
  for (const timeline of document.querySelectorAll(".timeline")) {
    const copies = strips(timeline);
    timeline.after(...copies);
    undo.push(() => copies.forEach((copy) => copy.remove()));
  }
});

addEventListener("afterprint", () => {
  undo.reverse().forEach((action) => action());
  undo = [];
});
