import { useEffect, useState } from "react";

export default function Notes() {
  const [notes, setNotes] = useState([]);
  const [problem, setProblem] = useState("");

  async function show(request) {
    const response = await request.catch(() => null);
    const answer = await response?.json().catch(() => null);
    if (response?.ok) setNotes(answer);
    setProblem(response?.ok ? "" : (answer?.error ?? "Something went wrong. Try again."));
  }

  useEffect(() => {
    show(fetch("/api/notes"));
  }, []);

  function add(form) {
    const body = JSON.stringify({ text: form.get("text") });
    return show(fetch("/api/notes", { method: "POST", headers: { "Content-Type": "application/json" }, body }));
  }

  return (
    <>
      <form className="add-note" action={add}>
        <label htmlFor="text">Leave a note</label>
        <input id="text" name="text" maxLength={500} required />
        <button>Add</button>
      </form>
      {problem && <p role="alert">{problem}</p>}
      <ul className="notes">
        {notes.map((note) => (
          <li key={note.id}>
            {note.text} <small>{note.author_name}</small>
          </li>
        ))}
      </ul>
    </>
  );
}
