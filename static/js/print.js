// The button that prints a page. Without scripts it stays hidden, and the browser's menu serves.

const button = document.getElementById("print");
if (button) {
  button.hidden = false;
  button.addEventListener("click", () => print());
}
