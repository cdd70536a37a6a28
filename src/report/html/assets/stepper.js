// Picks the state that a run shows: by the buttons, the slider, the arrow keys, or a click on a column or a step.

const runs = [...document.querySelectorAll(".run")];
const sliderOf = (run) => run.querySelector(".stepper input");

// `ranges` is as in "0-3 7-7".
function covers(ranges, state) {
  return ranges.split(" ").some((range) => {
    const [first, last] = range.split("-").map(Number);
    return first <= state && state <= last;
  });
}

function show(run, wanted) {
  const slider = sliderOf(run);
  slider.value = wanted; // It keeps the value within the run.
  for (const part of run.querySelectorAll("[data-states]")) {
    part.classList.toggle("now", covers(part.dataset.states, slider.valueAsNumber));
  }
  run.classList.toggle("at-end", slider.value === slider.max);
  slider.setAttribute("aria-valuetext", run.querySelector(".caption.now").textContent);
  refresh(run);
}

function step(run, by) {
  show(run, sliderOf(run).valueAsNumber + by);
}

for (const run of runs) {
  sliderOf(run).addEventListener("input", (event) => show(run, event.target.value));
  run.addEventListener("click", ({ target, clientX }) => {
    const button = target.closest("[data-by]");
    const row = target.closest("[data-to]");
    const tracks = target.closest(".tracks");
    if (button) {
      step(run, Number(button.dataset.by));
    } else if (row) {
      show(run, row.dataset.to);
    } else if (tracks) {
      const columns = [...tracks.querySelectorAll(".column")];
      show(run, columns.findLastIndex((column) => column.getBoundingClientRect().left <= clientX));
    }
  });
}

function heightInView(run) {
  const { top, bottom } = run.getBoundingClientRect();
  return run.checkVisibility() ? Math.min(bottom, innerHeight) - Math.max(top, 0) : 0;
}

// The keys go to the run that has the focus if it is in view, and otherwise to the one that fills most of the window.
document.addEventListener("keydown", (event) => {
  const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  const isModified = event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;
  const hasOwnUse = event.target.matches("input, pre, [data-scrolls]");
  if (!by || isModified || hasOwnUse) return;
  const inView = runs.filter((run) => heightInView(run) > 0).sort((a, b) => heightInView(b) - heightInView(a));
  const run = inView.find((run) => run.contains(event.target)) ?? inView[0];
  if (run) {
    event.preventDefault();
    step(run, by);
  }
});
