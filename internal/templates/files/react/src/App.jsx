import { useEffect, useState } from "react";
import Notes from "./Notes.jsx";

export default function App() {
  const [person, setPerson] = useState(null);

  useEffect(() => {
    fetch("/api/me")
      .then((response) => response.json())
      .then(setPerson);
  }, []);

  return (
    <main>
      <p className="app-name">
        <img src="/icon.svg" alt="" width="28" height="28" /> starter-app
      </p>
      <h1>{person ? `Hello, ${person.name || person.email}` : "Hello"}</h1>
      <p>Your app is running. Now make it yours.</p>
      <ul className="steps">
        <li>
          <strong>Say what it should do</strong> Ask your assistant, or edit <code>src/App.jsx</code>.
        </li>
        <li>
          <strong>Try it</strong> <code>ghosty preview</code> gives you a private link.
        </li>
        <li>
          <strong>Put it live</strong> <code>ghosty deploy</code> updates it for everyone.
        </li>
      </ul>
      <Notes />
    </main>
  );
}
