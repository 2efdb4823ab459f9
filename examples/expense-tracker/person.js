/** Who is asking, or null for a stranger on a public app. Ghosty sets these headers, and a visitor cannot. */
export function signedInPerson(request) {
  // Node reads headers as Latin-1, and these are UTF-8.
  const header = (name) => Buffer.from(request.headers[`x-ghosty-user-${name}`] ?? "", "latin1").toString();
  if (!header("id")) return null;
  return { id: header("id"), email: header("email"), name: header("name"), role: header("role") };
}
