// An attempt's link must not reveal its pupil's lasting one, so only this tab learns the way back.

for (const link of document.querySelectorAll("[data-place]")) {
  link.addEventListener("click", () => sessionStorage.setItem(`list:${link.dataset.place}`, location.pathname));
}
