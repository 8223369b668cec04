// The server draws the graph, and its links work without this. Here it expands in place, and lights up a node's paths.
(() => {
  const frame = () => document.querySelector("[data-graph]");
  const nodeOf = (key) => [...frame().querySelectorAll(".node")].find((node) => node.dataset.key === key);
  if (!frame()) return;

  function offerFit() {
    document.querySelector("[data-fit]").hidden = frame().scrollWidth <= frame().clientWidth;
  }

  function scrollTo(node, x, y) {
    const box = node.getBoundingClientRect();
    frame().scrollBy(box.x + box.width / 2 - x, box.y + box.height / 2 - y);
  }

  function light(node) {
    frame().querySelectorAll(".lit").forEach((lit) => lit.classList.remove("lit"));
    frame().classList.toggle("tracing", Boolean(node));
    if (!node) return;
    const edges = [...frame().querySelectorAll(".edge")];
    for (const [near, far] of [["source", "target"], ["target", "source"]]) {
      const reached = new Set([node.dataset.key]);
      for (const key of reached) {
        nodeOf(key).classList.add("lit");
        for (const edge of edges.filter((edge) => edge.dataset[near] === key)) {
          edge.classList.add("lit");
          reached.add(edge.dataset[far]);
        }
      }
    }
  }

  async function expand(link) {
    const key = link.dataset.expands;
    const address = link.getAttribute("href");
    const before = nodeOf(key).getBoundingClientRect();
    const answer = await fetch(address);
    if (!answer.ok) return location.assign(address);
    const page = new DOMParser().parseFromString(await answer.text(), "text/html");
    frame().parentElement.replaceWith(page.querySelector("[data-graph]").parentElement);
    history.replaceState(null, "", address);
    scrollTo(nodeOf(key), before.x + before.width / 2, before.y + before.height / 2);
    nodeOf(key).querySelector("a").focus({ preventScroll: true });
    light(null);
    offerFit();
  }

  document.addEventListener("click", (event) => {
    const link = event.target.closest("[data-expands]");
    const fit = event.target.closest("[data-fit]");
    if (link && !event.ctrlKey && !event.metaKey) {
      event.preventDefault();
      expand(link);
    } else if (fit) {
      fit.setAttribute("aria-pressed", frame().classList.toggle("fitted"));
    }
  });
  for (const type of ["mouseover", "focusin"]) {
    document.addEventListener(type, (event) => light(event.target.closest(".node")));
  }

  const view = frame().getBoundingClientRect();
  scrollTo(frame().querySelector(".centre"), view.x + view.width / 2, view.y + view.height / 2);
  offerFit();
})();
