// Shows the page's titles at once and on touch, which the browser's own tooltips do not.
const tip = document.getElementById("tip");

for (const title of document.querySelectorAll("svg title")) {
	title.parentNode.dataset.tip = title.textContent;
	title.remove();
}
for (const element of document.querySelectorAll("[title]")) {
	element.dataset.tip = element.title;
	element.removeAttribute("title");
}

function show(event) {
	const text = event.target.dataset?.tip;

	tip.hidden = !text;
	if (!text)
		return;
	tip.textContent = text;
	tip.style.left = "0";
	const left = Math.min(event.clientX + 12, document.documentElement.clientWidth - tip.offsetWidth - 4);
	tip.style.left = `${Math.max(left, 0)}px`;
	tip.style.top = `${Math.max(event.clientY - tip.offsetHeight - 12, 0)}px`;
}

document.addEventListener("pointermove", show);
document.addEventListener("pointerdown", show);
document.addEventListener("scroll", () => { tip.hidden = true; });
