// Publishing by dropping. The files go into the form's own input, each named by its path.
"use strict";

const dropForm = () => document.querySelector("form[data-drop]");

document.addEventListener("dragover", (event) => {
  if (dropForm() && event.dataTransfer.types.includes("Files")) event.preventDefault();
});

document.addEventListener("drop", async (event) => {
  if (!dropForm() || !event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  const entries = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
  const top = entries.length > 1 ? "files/" : "";
  try {
    offerFiles((await Promise.all(entries.map((entry) => filesUnder(entry, top)))).flat());
  } catch {
    offerFiles([], "Some of the files could not be read. Try a zip of them.");
  }
});

document.addEventListener("change", ({ target }) => {
  if (!target.matches("form[data-drop] input[type=file]")) return;
  offerFiles([...target.files].map((file) => [file.webkitRelativePath || file.name, file]));
});

// The server leaves these out too. Here that saves sending them.
const isBulk = (path) => /(^|\/)(node_modules|\.git|\.venv)(\/|$)/.test(path);

async function filesUnder(entry, folder) {
  const path = folder + entry.name;
  if (isBulk(path)) return [];
  if (entry.isFile) return [[path, await new Promise((resolve, reject) => entry.file(resolve, reject))]];
  const reader = entry.createReader();
  const found = [];
  for (let batch; (batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length; ) {
    for (const inner of batch) found.push(await filesUnder(inner, path + "/"));
  }
  return found.flat();
}

function offerFiles(found, problem) {
  const form = dropForm();
  let files = found.filter(([path]) => !isBulk(path));
  if (files.reduce((size, [, file]) => size + file.size, 0) > form.dataset.most) {
    [files, problem] = [[], `That is more than the limit of ${form.dataset.most >> 20} MB.`];
  }
  const chosen = new DataTransfer();
  for (const [path, file] of files) chosen.items.add(new File([file], path));
  const [input, folderInput] = form.querySelectorAll("input[type=file]");
  folderInput.value = "";
  input.files = chosen.files;

  const top = files[0]?.[0].split("/")[0] ?? "";
  const count = files.length > 1 ? `, ${files.length} files` : "";
  form.querySelector("[role=status]").textContent = problem ?? (top ? top + count : "There are no files in that.");
  form.elements.name.value ||= top.toLowerCase().replace(/\.(zip|html?)$/, "").replace(/[^a-z0-9]+/g, "-").replace(/^-|-$/g, "");
  form.querySelector(".drop").scrollIntoView({ block: "nearest" });
}
