// Suggestions under the search box. Everything from the server is set as text.
(() => {
  const form = document.querySelector("form.suggesting");
  if (!form) return;
  const input = form.elements.q;
  const list = form.querySelector("[role=listbox]");
  let suggestions = [];
  let chosen = -1;
  let timer, asking;

  function show(found) {
    suggestions = found;
    list.replaceChildren(...found.map(option));
    list.hidden = !found.length;
    input.ariaExpanded = found.length > 0;
    choose(-1);
  }

  function option(suggestion, place) {
    const item = Object.assign(document.createElement("li"), { id: `suggestion-${place}`, role: "option", className: suggestion.kind });
    for (const textContent of [suggestion.text, suggestion.detail]) {
      item.append(Object.assign(document.createElement("span"), { textContent }));
    }
    // Before the input loses its focus, which closes the list.
    item.addEventListener("mousedown", (event) => {
      event.preventDefault();
      take(suggestion);
    });
    return item;
  }

  function choose(place) {
    chosen = place;
    [...list.children].forEach((item, each) => (item.ariaSelected = each === place));
    input.setAttribute("aria-activedescendant", list.children[place]?.id ?? "");
  }

  function take(suggestion) {
    if (suggestion.kind === "dataset") return location.assign(`/data/datasets/${suggestion.dataset_id}`);
    input.value = suggestion.text;
    if (suggestion.text.endsWith(":")) ask();
    else form.requestSubmit();
  }

  function stop() {
    clearTimeout(timer);
    asking?.abort();
  }

  async function ask() {
    stop();
    asking = new AbortController();
    try {
      const answer = await fetch(`/api/data/suggestions?${new URLSearchParams({ q: input.value })}`, { signal: asking.signal });
      show(answer.ok ? (await answer.json()).suggestions : []);
    } catch {
      // Overtaken by the next key, or offline: searching works without suggestions.
    }
  }

  function close() {
    stop();
    show([]);
  }

  input.addEventListener("input", () => {
    stop();
    choose(-1);
    timer = setTimeout(ask, 100);
  });
  input.addEventListener("blur", close);
  input.addEventListener("keydown", (event) => {
    if (list.hidden) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const places = suggestions.length + 1;
    if (step) choose(((chosen + 1 + step + places) % places) - 1);
    else if (event.key === "Enter" && chosen >= 0) take(suggestions[chosen]);
    else if (event.key === "Escape") close();
    else return;
    event.preventDefault();
  });
})();
