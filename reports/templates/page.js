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
