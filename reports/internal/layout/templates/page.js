"use strict";

// Shows the data-tip of whatever is pointed at or focused, as text.
const tip = document.getElementById("tip");

function show(target, x, y) {
  const source = target.closest?.("[data-tip]");
  tip.hidden = !source;
  if (!source) return;
  tip.textContent = source.getAttribute("data-tip");
  const { clientWidth, clientHeight } = document.documentElement;
  const left = x + 16 + tip.offsetWidth > clientWidth ? x - 16 - tip.offsetWidth : x + 16;
  tip.style.left = Math.max(4, left) + "px";
  tip.style.top = Math.max(4, Math.min(y + 12, clientHeight - tip.offsetHeight - 4)) + "px";
}

for (const type of ["pointermove", "pointerdown"]) {
  addEventListener(type, (e) => show(e.target, e.clientX, e.clientY));
}
addEventListener("focusin", (e) => {
  const box = e.target.getBoundingClientRect();
  show(e.target, box.left, box.bottom);
});
addEventListener("scroll", () => (tip.hidden = true), true);

for (const button of document.querySelectorAll(".command button")) {
  button.hidden = !navigator.clipboard;
  button.onclick = () =>
    navigator.clipboard.writeText(button.previousElementSibling.textContent).then(
      () => (button.textContent = "Copied"),
      () => getSelection().selectAllChildren(button.previousElementSibling),
    );
}

// Gives each cell its column's heads, which it shows if its table is stacked.
for (const table of document.querySelectorAll(".scroll > table")) {
  const heads = [];
  for (const row of table.tHead?.rows ?? []) {
    const texts = [...row.cells].flatMap((cell) => Array(cell.colSpan).fill(cell.textContent));
    texts.forEach((text, i) => (heads[i] = `${heads[i] ?? ""} ${text}`.trim()));
  }
  for (const cell of table.querySelectorAll("tbody td")) {
    if (heads[cell.cellIndex]) cell.dataset.head = heads[cell.cellIndex];
  }
}

// Stacks whatever is wider than the page, so that no column is out of sight.
function fit() {
  const boxes = [...document.querySelectorAll(".scroll")];
  for (const box of boxes) box.classList.remove("stacked");
  for (const box of boxes.filter((box) => box.scrollWidth > box.clientWidth)) box.classList.add("stacked");
}
fit();
addEventListener("resize", fit);
addEventListener("toggle", fit, true);
