byId("points")?.addEventListener("change", (event) => { byId("chosen").textContent = event.target.value; });

if (byId("rules")) {
  const body = byId("rules").tBodies[0], headings = [...byId("rules").tHead.rows[0].cells];
  const rules = [...body.rows].map((row) => ({
    row,
    cells: [...row.cells].map((cell) => cell.dataset.value ?? cell.textContent),
  }));
  let counting = new Set();

  // Each part between commas or "and"s must stand in the rule; failing that in every rule, each word must.
  const filter = () => {
    const query = byId("filter").value.toLowerCase().trim(), action = byId("action").value;
    const has = (parts) => ({ cells }) => parts.every((part) => `${cells[1]} ${cells[2]}`.toLowerCase().includes(part));
    const phrases = has(query.split(/\s*,\s*|\s+and\s+/)), fits = rules.some(phrases) ? phrases : has(query.split(/\s+/));
    let shown = 0;
    for (const rule of rules) {
      const [number, , own] = rule.cells;
      rule.row.hidden = !fits(rule) || (action !== "" && own !== action) || (byId("firing").checked && !counting.has(Number(number)));
      shown += !rule.row.hidden;
    }
    byId("count").textContent = `${shown} of ${rules.length}`;
  };
  for (const id of ["filter", "action", "firing"]) byId(id).oninput = filter;
  document.addEventListener("turn", (event) => {
    counting = new Set(event.detail);
    if (byId("firing").checked) filter();
  });
  filter();

  headings.forEach((heading, column) => {
    heading.onclick = () => {
      const sorted = heading.getAttribute("aria-sort"), isNumber = heading.classList.contains("number");
      const descending = sorted ? sorted === "ascending" : isNumber && column > 0;
      const compare = isNumber ? (a, b) => a - b : (a, b) => a.localeCompare(b);
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
      rules.sort((a, b) => (descending ? -1 : 1) * compare(a.cells[column], b.cells[column]));
      body.append(...rules.map((rule) => rule.row));
    };
  });
}
