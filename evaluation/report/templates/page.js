"use strict";
const dialog = document.querySelector("dialog");
const cells = [...document.querySelectorAll(".cells button")];
let current = null;
let opener = null;

// The address says which dialog is open, so Back closes it, and a pasted address opens it.
function panelAt(hash) {
  const panel = document.getElementById(hash.slice(1));
  return panel instanceof HTMLTemplateElement ? panel : null;
}

function followAddress() {
  const panel = panelAt(location.hash);
  if (panel) {
    current = panel;
    dialog.querySelector("div").replaceChildren(panel.content.cloneNode(true));
    if (!dialog.open) dialog.showModal();
    dialog.scrollTop = 0;
  } else if (current) {
    dialog.close();
    const cell = cells.find((cell) => cell.dataset.address === current.id);
    if (cell && (!opener || cells.includes(opener))) focusCell(cell);
    current = opener = null;
  }
}

// However far the reader steps in the dialog, it is one entry of the history.
function show(panel) {
  if (panelAt(location.hash)) history.replaceState(history.state, "", `#${panel.id}`);
  else history.pushState("opened", "", `#${panel.id}`);
  followAddress();
}

function step(by) {
  const panel = by < 0 ? current.previousElementSibling : current.nextElementSibling;
  if (panel?.className === current.className) show(panel);
}

// Each row of levels is one stop for Tab, at the cell that the reader was last on.
function focusCell(cell) {
  for (const other of cell.parentElement.children) other.tabIndex = -1;
  cell.tabIndex = 0;
  cell.focus();
}

// On the screen, where a row may wrap: the nearest cell in the line above or below.
function cellInNextLine(cell, by) {
  const from = cell.getBoundingClientRect();
  const distance = (other) => {
    const to = other.getBoundingClientRect();
    const down = by * (to.top - from.top);
    return down < from.height / 2 ? Infinity : 1000 * Math.round(down) + Math.abs(to.left - from.left);
  };
  return cells.reduce((best, other) => (distance(other) < distance(best) ? other : best), cell);
}

document.addEventListener("click", (event) => {
  const control = event.target.closest("a, button");
  const panel = control && panelAt(control.dataset.address ? `#${control.dataset.address}` : (control.hash ?? ""));
  if (panel) {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    if (!dialog.open) opener = control;
    show(panel);
  } else if (control?.dataset.step) {
    step(Number(control.dataset.step));
  } else if (control?.hasAttribute("data-close") || event.target === dialog) {
    dialog.close();
  }
});

document.addEventListener("keydown", (event) => {
  const across = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  const down = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  if (event.altKey || event.metaKey) return;
  if (dialog.open) {
    if (across) step(across);
  } else if ((across || down) && cells.includes(event.target)) {
    event.preventDefault();
    const cell = event.target;
    focusCell(down ? cellInNextLine(cell, down) : (cells[cells.indexOf(cell) + across] ?? cell));
  }
});

dialog.addEventListener("close", () => {
  if (dialog.open || !panelAt(location.hash)) return;
  if (history.state === "opened") {
    history.back();
  } else {
    history.replaceState(null, "", location.href.split("#")[0]);
    followAddress();
  }
});

addEventListener("popstate", followAddress);
followAddress();

function noteScrolling(table) {
  const scrolls = table.scrollWidth > table.clientWidth;
  table.previousElementSibling.hidden = !scrolls;
  table.tabIndex = scrolls ? 0 : -1;
}

const sizes = new ResizeObserver((entries) => entries.forEach(({ target }) => noteScrolling(target)));
for (const table of document.querySelectorAll(".scroll")) {
  noteScrolling(table);
  sizes.observe(table);
}
