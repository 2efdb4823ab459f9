/** The home page. Anything a person typed goes through escapeHtml. */
export function homePage(person, notes) {
  const name = person?.name || person?.email || "there";
  return `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>starter-app</title>
    <link rel="icon" href="/icon.svg">
    <link rel="stylesheet" href="/style.css">
  </head>
  <body>
    <main>
      <p class="app-name"><img src="/icon.svg" alt="" width="28" height="28"> starter-app</p>
      <h1>Hello, ${escapeHtml(name)}</h1>
      <p>Your app is running. Now make it yours.</p>
      <ul class="steps">
        <li><strong>Say what it should do</strong> Ask your assistant, or edit <code>pages.js</code>.</li>
        <li><strong>Try it</strong> <code>ghosty preview</code> gives you a private link.</li>
        <li><strong>Put it live</strong> <code>ghosty deploy</code> updates it for everyone.</li>
      </ul>
      <form class="add-note" method="post" action="/notes">
        <label for="text">Leave a note</label>
        <input id="text" name="text" maxlength="500" required>
        <button>Add</button>
      </form>
      <ul class="notes">${notes.map(noteItem).join("")}</ul>
    </main>
  </body>
</html>
`;
}

function noteItem(note) {
  return `<li>${escapeHtml(note.text)} <small>${escapeHtml(note.author_name)}</small></li>`;
}

function escapeHtml(text) {
  return String(text).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
