// Until an exam has times, offer the browser's own zone: "09:00" then means what its typist means.

const select = document.querySelector("select[data-suggest]");
const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
if (select && [...select.options].some(({ value }) => value === timeZone)) select.value = timeZone;
