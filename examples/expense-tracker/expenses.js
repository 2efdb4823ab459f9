import { randomUUID } from "node:crypto";
import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { query } from "./database.js";

export const categories = ["Travel", "Meals", "Equipment", "Other"];
export const receiptTypes = ["image/jpeg", "image/png", "application/pdf"];

const receipts = join(process.env.GHOSTY_FILES_DIR, "receipts");
await mkdir(receipts, { recursive: true });

/** A mistake of the person's, to be shown to them. */
export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

const seesAll = (person) => person.role === "owner" || person.role === "admin";

/** A month's expenses, newest first: everyone's for an admin, and otherwise the person's own. */
export function listExpenses(person, month) {
  const own = seesAll(person) ? [] : [person.id];
  return query(
    `SELECT id, person_name, spent_on, category, description, cents, receipt_type FROM expenses
     WHERE spent_on BETWEEN ? AND ? ${own.length ? "AND person_id = ?" : ""} ORDER BY spent_on DESC, id`,
    [...daysOf(month), ...own],
  );
}

/** Everyone's spending in a month, with no names. */
export async function totals(month) {
  const rows = await query(
    "SELECT category, SUM(cents) AS cents FROM expenses WHERE spent_on BETWEEN ? AND ? GROUP BY category ORDER BY category",
    daysOf(month),
  );
  return rows.map((row) => ({ category: row.category, cents: Number(row.cents) }));
}

/** Stores an expense from the page's form, and returns its month. */
export async function addExpense(person, form) {
  const field = (name) => String(form.get(name) ?? "").trim();
  const [description, category, day] = [field("description"), field("category"), field("day")];
  const cents = Math.round(Number(field("amount")) * 100);
  const receipt = form.get("receipt")?.size > 0 ? form.get("receipt") : null;
  if (!description || description.length > 200) throw new Refusal(400, "Describe the expense in 1 to 200 characters.");
  if (!(cents > 0 && cents <= 100_000_000)) throw new Refusal(400, "The amount must be between 0.01 and 1,000,000.");
  if (!categories.includes(category)) throw new Refusal(400, "Choose a category from the list.");
  if (new Date(day).toJSON()?.slice(0, 10) !== day) throw new Refusal(400, "Give the date as in 2026-03-31.");
  if (receipt && !receiptTypes.includes(receipt.type)) throw new Refusal(400, "A receipt is a JPEG, PNG or PDF file.");

  // The file comes first, so that no row names a receipt that is not there.
  const id = randomUUID();
  if (receipt) await writeFile(join(receipts, id), receipt.stream(), { flush: true });
  await query(
    "INSERT INTO expenses (id, person_id, person_name, spent_on, category, description, cents, receipt_type) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
    [id, person.id, person.name || person.email, day, category, description, cents, receipt?.type ?? null],
  );
  return day.slice(0, 7);
}

export async function readReceipt(person, id) {
  const expense = await findExpense(person, id);
  const content = await readFile(join(receipts, expense.id)).catch(() => null);
  if (!content) throw new Refusal(404, "That expense has no receipt.");
  return { type: expense.receipt_type, content };
}

/** Removes an expense, and returns its month. */
export async function removeExpense(person, id) {
  const expense = await findExpense(person, id);
  await query("DELETE FROM expenses WHERE id = ?", [expense.id]);
  await rm(join(receipts, expense.id), { force: true });
  return expense.spent_on.slice(0, 7);
}

async function findExpense(person, id) {
  const [expense] = await query("SELECT id, person_id, spent_on, receipt_type FROM expenses WHERE id = ?", [id ?? ""]);
  if (!expense || (expense.person_id !== person.id && !seesAll(person))) throw new Refusal(404, "There is no such expense.");
  return expense;
}

function daysOf(month) {
  if (!/^\d{4}-(0[1-9]|1[0-2])$/.test(month)) throw new Refusal(400, "Give the month as in 2026-03.");
  return [`${month}-01`, `${month}-31`];
}
