// While a scan is under way, its part of the page keeps itself current.
(async () => {
  let live = document.getElementById("live");
  for (let pause = 1000; live && "busy" in live.dataset; pause = Math.min(pause * 1.2, 10000)) {
    await new Promise((resume) => setTimeout(resume, pause));
    const answer = await fetch(location.href).catch(() => null);
    if (!answer?.ok) continue;
    const fresh = new DOMParser().parseFromString(await answer.text(), "text/html").getElementById("live");
    if (fresh && !fresh.isEqualNode(live)) {
      live.replaceWith(fresh);
      live = fresh;
    }
  }
})();
