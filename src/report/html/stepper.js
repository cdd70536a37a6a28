for (const run of document.querySelectorAll(".run")) {
  const slider = run.querySelector("input");
  const show = (state) => {
    slider.value = state; // It keeps the value within the run.
    for (const part of run.querySelectorAll("[data-states]")) {
      part.classList.toggle("now", part.dataset.states.split(" ").includes(slider.value));
    }
    for (const list of run.querySelectorAll(".transitions")) {
      list.scrollTop = list.querySelector(".now")?.offsetTop ?? list.scrollTop;
    }
    run.dataset.state = slider.value;
  };
  slider.addEventListener("input", () => show(slider.value));
  run.addEventListener("click", (event) => {
    const { by, to } = event.target.closest("[data-by], [data-to]")?.dataset ?? {};
    if (by || to) show(to ?? Number(slider.value) + Number(by));
  });
  show(slider.value);
}
for (const failing of document.querySelectorAll(".transitions .failing")) {
  failing.parentElement.scrollTop = failing.offsetTop;
}
