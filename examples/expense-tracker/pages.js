import { categories, receiptTypes } from "./expenses.js";

export function homePage(person, month, expenses) {
  const total = expenses.reduce((sum, expense) => sum + expense.cents, 0);
  return layout(`
    <header><h1>Expenses</h1><p>${escapeHtml(person.name || person.email)}</p></header>
    <form class="card add" method="post" action="/expenses" enctype="multipart/form-data">
      ${field("description", "What for", 'maxlength="200" required')}
      ${field("amount", "Amount", 'type="number" min="0.01" step="0.01" required')}
      ${field("day", "Date", `type="date" value="${new Date().toISOString().slice(0, 10)}" required`)}
      <p><label for="category">Category</label>
        <select id="category" name="category">${categories.map((name) => `<option>${name}</option>`).join("")}</select></p>
      ${field("receipt", "Receipt", `type="file" accept="${receiptTypes.join(",")}"`)}
      <p><button>Add expense</button></p>
    </form>
    <section class="card">
      <header>
        <h2>Total ${money(total)}</h2>
        <form class="month"><input type="month" name="month" value="${month}" aria-label="Month"> <button class="plain">Show</button></form>
      </header>
      <ul>${expenses.map(expenseItem).join("") || "<li>Nothing in this month.</li>"}</ul>
    </section>`);
}

export function problemPage(message) {
  return layout(`<section class="card"><h1>${escapeHtml(message)}</h1><p><a href="/">Back to expenses</a></p></section>`);
}

function field(name, label, attributes) {
  return `<p><label for="${name}">${label}</label><input id="${name}" name="${name}" ${attributes}></p>`;
}

function expenseItem(expense) {
  const id = encodeURIComponent(expense.id);
  return `<li>
    <div>${escapeHtml(expense.description)}
      <small>${escapeHtml([expense.spent_on, expense.category, expense.person_name].join(" · "))}
        ${expense.receipt_type ? `· <a href="/receipt?id=${id}">Receipt</a>` : ""}</small></div>
    <strong>${money(expense.cents)}</strong>
    <form method="post" action="/expenses/remove?id=${id}"><button class="plain">Remove</button></form>
  </li>`;
}

function layout(content) {
  return `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>Expenses</title>
    <link rel="icon" href="data:,">
    <link rel="stylesheet" href="/style.css">
  </head>
  <body><main>${content}</main></body>
</html>`;
}

function money(cents) {
  return (cents / 100).toLocaleString("en", { minimumFractionDigits: 2 });
}

function escapeHtml(text) {
  return String(text).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
