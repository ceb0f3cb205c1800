"use strict";
const dialog = document.querySelector("dialog");
const cells = [...document.querySelectorAll(".cells button")];
let current = null;
let opener = null;

function show(number) {
  const template = document.getElementById(`level-${number}`);
  if (!template) return;
  current = number;
  dialog.querySelector("div").replaceChildren(template.content.cloneNode(true));
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
}

// Each row of levels is one stop for Tab, at the cell that the reader was last on.
function focusCell(cell) {
  for (const other of cell.parentElement.children) other.tabIndex = -1;
  cell.tabIndex = 0;
  cell.focus();
}

document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (button?.dataset.level) {
    opener = button;
    show(Number(button.dataset.level));
  } else if (button?.dataset.step) {
    show(current + Number(button.dataset.step));
  } else if (button?.hasAttribute("data-close") || event.target === dialog) {
    dialog.close();
  }
});

document.addEventListener("keydown", (event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (!step || event.altKey || event.metaKey) return;
  if (dialog.open) {
    show(current + step);
  } else if (cells.includes(event.target)) {
    focusCell(cells[cells.indexOf(event.target) + step] ?? event.target);
  }
});

dialog.addEventListener("close", () => {
  if (cells.includes(opener)) focusCell(cells.find((cell) => Number(cell.dataset.level) === current));
});

const sizes = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    const scrolls = target.scrollWidth > target.clientWidth;
    target.previousElementSibling.hidden = !scrolls;
    target.tabIndex = scrolls ? 0 : -1;
  }
});
for (const table of document.querySelectorAll(".scroll")) sizes.observe(table);
