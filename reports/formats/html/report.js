// Shows the page's titles at once, on touch and by keyboard, which the browser's own tooltips do not.
const tip = document.getElementById("tip");
for (const title of document.querySelectorAll("svg title")) {
	title.parentNode.dataset.tip = title.textContent;
	title.remove();
}
for (const element of document.querySelectorAll("[title]")) {
	element.dataset.tip = element.title;
	element.removeAttribute("title");
}

function showTip(text, x, y) {
	tip.hidden = !text;
	if (!text)
		return;
	tip.textContent = text;
	tip.style.left = "0";
	const left = Math.min(x + 12, document.documentElement.clientWidth - tip.offsetWidth - 4);
	tip.style.left = `${Math.max(left, 0)}px`;
	tip.style.top = `${Math.max(y - tip.offsetHeight - 12, 0)}px`;
}

// A chart is one stop for the Tab key. The arrow keys then walk through its values.
let chosen = null;

function choose(part) {
	chosen?.classList.remove("chosen");
	chosen = part;
	chosen?.classList.add("chosen");
	const box = chosen?.getBoundingClientRect();
	showTip(chosen?.dataset.tip, box?.left, box?.top);
}

for (const chart of document.querySelectorAll("[tabindex]")) {
	const parts = [...chart.querySelectorAll("[data-tip]")];
	chart.addEventListener("keyup", () => choose(parts.includes(chosen) ? chosen : parts[0]));
	chart.addEventListener("blur", () => choose(null));
	chart.addEventListener("keydown", event => {
		const at = parts.indexOf(chosen), last = parts.length - 1;
		const next = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: last }[event.key];
		if (next === undefined)
			return;
		event.preventDefault();
		choose(parts[Math.max(0, Math.min(next, last))]);
	});
}

for (const kind of ["pointermove", "pointerdown"])
	document.addEventListener(kind, event => showTip(event.target.dataset?.tip, event.clientX, event.clientY));
document.addEventListener("scroll", () => choose(chosen));

// A link in the contents opens a section that is folded.
for (const link of document.querySelectorAll("nav a"))
	link.addEventListener("click", () => { document.querySelector(link.hash).open = true; });

// A page that nobody rebuilds any more says so itself.
for (const notice of document.querySelectorAll("[data-from]"))
	notice.hidden = Date.now() < 1000 * notice.dataset.from;
