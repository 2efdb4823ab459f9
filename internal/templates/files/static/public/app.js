// Ghosty signs people in, and tells the page who is looking at it.
const response = await fetch("/.ghosty/me");
const person = response.ok ? await response.json() : {};

if (person.email) {
  document.querySelector("#greeting").textContent = `Hello, ${person.name || person.email}`;
}
