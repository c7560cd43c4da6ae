const boxes = [...document.querySelectorAll(".box")].map((node) => ({
  node,
  x: parseFloat(node.getAttribute("x")),
  width: parseFloat(node.getAttribute("width")),
}));

// Stretches one part of the graph over the whole width.
function zoom({ x, width }) {
  for (const box of boxes) {
    const place = (edge) => Math.min(Math.max(((edge - x) / width) * 100, 0), 100);
    box.node.setAttribute("x", `${place(box.x)}%`);
    box.node.setAttribute("width", `${place(box.x + box.width) - place(box.x)}%`);
  }
}

boxes.forEach((box) => box.node.addEventListener("click", () => zoom(box)));
document.getElementById("page").addEventListener("click", () => zoom({ x: 0, width: 100 }));
