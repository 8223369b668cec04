// The profile page: its table of contents, the choice of tool, and sections that load after the rest.
(() => {
  const contents = document.querySelector("nav.contents");
  for (const heading of contents.parentElement.querySelectorAll(":scope > section[id] h2:first-of-type")) {
    const textContent = heading.firstChild.textContent.trim();
    contents.append(Object.assign(document.createElement("a"), { href: `#${heading.closest("section[id]").id}`, textContent }));
  }
  contents.hidden = contents.children.length < 3;

  for (const link of document.querySelectorAll("#columns .pager a")) link.hash = "columns";

  function chooseTool(tool) {
    const buttons = [...document.querySelectorAll("[data-tool]")];
    if (!buttons.some((button) => button.dataset.tool === tool)) return;
    for (const button of buttons) button.ariaPressed = button.dataset.tool === tool;
    for (const snippet of document.querySelectorAll("[data-snippet]")) snippet.hidden = snippet.dataset.snippet !== tool;
  }
  chooseTool(localStorage.getItem("tool"));

  document.addEventListener("click", ({ target }) => {
    if (target.dataset.tool) {
      localStorage.setItem("tool", target.dataset.tool);
      chooseTool(target.dataset.tool);
    } else if (target.matches("[data-unfold]")) {
      target.textContent = target.parentElement.previousElementSibling.classList.toggle("folded") ? "Read all" : "Show less";
    } else if (target.matches("[data-show-further]")) {
      for (const item of target.previousElementSibling.querySelectorAll("[data-further]")) item.hidden = false;
      target.remove();
    }
  });

  document.querySelectorAll("[data-fragment]").forEach(async (place) => {
    const answer = await fetch(place.dataset.fragment).catch(() => null);
    if (answer?.ok && !answer.redirected) place.innerHTML = await answer.text();
    else place.textContent = "This could not be loaded. Reload the page to try again.";
  });
})();
