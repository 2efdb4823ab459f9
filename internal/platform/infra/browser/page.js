function (name, argument) {
  const controls = "a[href], button, summary, input, select, textarea, [contenteditable=true], [contenteditable=''], [onclick], " +
    ["button", "link", "tab", "menuitem", "option", "checkbox", "radio", "switch", "combobox"].map(role => `[role=${role}]`).join();
  const tidy = text => (text ?? "").replace(/\s+/g, " ").trim();
  const styleOf = (element, pseudo) => element.ownerDocument.defaultView.getComputedStyle(element, pseudo);
  const isField = element => element.matches("input, select, textarea");
  const isButton = element => element.matches("input[type=submit], input[type=button], input[type=reset]");
  const isDrawn = element => !element.matches("script, style, noscript, template") && styleOf(element).display !== "none";
  const isVisible = element => styleOf(element).visibility === "visible";

  // childrenOf follows what is drawn: into shadow trees, and frames of the same origin.
  function childrenOf(node) {
    if (node.contentDocument?.body) return [node.contentDocument.body];
    if (node.assignedNodes?.().length) return node.assignedNodes();
    if (node.localName === "details" && !node.open) return node.querySelectorAll(":scope > summary");
    return (node.shadowRoot ?? node).childNodes;
  }

  function* drawn(node = document.body ?? document.documentElement) {
    if (node?.nodeType === Node.TEXT_NODE) yield node;
    if (node?.nodeType !== Node.ELEMENT_NODE || !isDrawn(node)) return;
    yield node;
    for (const child of childrenOf(node)) yield* drawn(child);
  }

  function nameOf(element) {
    const labelledBy = element.getRootNode().getElementById(element.getAttribute("aria-labelledby"));
    const label = element.labels?.[0] && [...element.labels[0].childNodes].filter(node => !node.contains(element)).map(node => node.textContent).join("");
    const own = isButton(element) ? element.value || element.type : !isField(element) && element.textContent && element.innerText;
    const names = [element.ariaLabel, labelledBy?.textContent, label, own, element.placeholder, element.title, element.querySelector("[alt]")?.alt, element.name];
    return names.map(name => tidy(name || "")).find(Boolean) ?? "";
  }

  function describe(field) {
    if (isButton(field)) return `button: ${nameOf(field)}`;
    if (field.matches("[type=checkbox], [type=radio]")) return `${field.type}: ${nameOf(field)}${field.checked ? " (checked)" : ""}`;
    if (field.options) return `select: ${nameOf(field)} = ${field.selectedOptions[0]?.text ?? ""} (of ${[...field.options].map(option => option.text).join(", ")})`;
    return `field: ${nameOf(field)}${field.value && ` = ${field.type === "password" ? "••••" : field.value}`}`;
  }

  function textOf(node) {
    if (node?.nodeType === Node.TEXT_NODE) return isVisible(node.parentElement ?? node.parentNode.host) ? node.data.replace(/[^\S\n]+/g, " ") : "";
    if (node?.nodeType !== Node.ELEMENT_NODE || !isDrawn(node)) return "";
    const { display, whiteSpace } = styleOf(node), disabled = node.disabled ? " (disabled)" : "";
    const lines = (text, child) => child.nodeType === Node.TEXT_NODE && !whiteSpace.startsWith("pre") ? text.replaceAll("\n", " ") : text;
    let text = isField(node) ? "" : [...childrenOf(node)].map(child => lines(textOf(child), child)).join("");
    if (node.localName === "br") return "\n";
    if (!isVisible(node)) return text;
    if (isField(node)) text = ` [${describe(node)}${disabled}] `;
    else if (node.matches("canvas, video, img[alt]:not([alt=''])")) text = ` [${node.localName}${node.alt ? `: ${node.alt}` : ""}] `;
    else if (node.matches(controls) && !node.querySelector(controls) && !node.isContentEditable) {
      text = ` [${node.role ?? (node.localName === "a" ? "link" : "button")}: ${node.ariaLabel ?? (tidy(text) || nameOf(node))}${disabled}] `;
    }
    return display === "table-cell" ? `${text} | ` : /^(inline|contents)/.test(display) ? text : `\n${text}\n`;
  }

  const pageText = () => textOf(document.body ?? document.documentElement).split("\n").map(tidy).filter(Boolean).join("\n");

  // shows reports whether there is anything to see: words, a control, a picture or a painted shape.
  function shows() {
    for (const node of drawn()) {
      const element = node.nodeType === Node.TEXT_NODE ? node.parentElement ?? node.parentNode.host : node;
      if (!isVisible(element)) continue;
      if (node !== element) {
        if (node.data.trim()) return true;
        continue;
      }
      const { width, height } = node.getBoundingClientRect(), style = styleOf(node);
      const isBackdrop = node === document.body || width >= innerWidth * 0.9 && height >= innerHeight * 0.9;
      const isPainted = style.backgroundImage.includes("url(") || !isBackdrop && (style.backgroundImage !== "none" || style.backgroundColor !== "rgba(0, 0, 0, 0)");
      if (width > 1 && height > 1 && (isPainted || node.matches("img, svg, canvas, video, audio, iframe, embed, object, input, select, textarea, button"))) return true;
      // The browser hides a closed shadow tree from us.
      if (width > 1 && height > 1 && node.localName.includes("-") && !node.shadowRoot && !node.childNodes.length) return true;
    }
    return false;
  }

  // pieces lists every text that the picture could show, as an object and its property.
  function pieces() {
    return [...drawn()].flatMap(node => {
      if (node.nodeType === Node.TEXT_NODE) return [[node, "data"]];
      return ["value", "placeholder", "alt"].filter(key => node.matches("input, textarea, img") && node[key] && node.type !== "file").map(key => [node, key]);
    });
  }

  function find(wanted, fits) {
    const want = tidy(wanted).toLowerCase(), elements = [...drawn()].filter(node => node.nodeType === Node.ELEMENT_NODE && isVisible(node));
    const modal = elements.findLast(element => element.matches(":modal, [aria-modal=true]"));
    const named = elements.filter(fits).map(element => [element, nameOf(element).toLowerCase()]);
    named.sort(([a], [b]) => (modal?.contains(b) ?? 0) - (modal?.contains(a) ?? 0));
    const plain = () => elements.findLast(element => tidy(element.textContent).toLowerCase() === want);
    return [named.find(([, name]) => name === want)?.[0] ?? named.find(([, name]) => name.includes(want))?.[0], plain];
  }

  function click(name) {
    const [control, plain] = find(name, element => element.matches(controls));
    const element = control ?? plain();
    if (!element) return { obstacle: `nothing on the page is named "${name}".` };
    if (element.matches(":disabled")) return { obstacle: `"${name}" is disabled.` };
    element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
    const box = element.getClientRects()[0] ?? element.getBoundingClientRect();
    let x = box.x + box.width / 2, y = box.y + box.height / 2;
    const top = element.getRootNode().elementFromPoint(x, y);
    if (top && !element.contains(top) && !top.contains(element) && top.closest("label")?.control !== element) {
      return { obstacle: `"${name}" is covered by a <${top.localName}>.` };
    }
    for (let view = element.ownerDocument.defaultView; view.frameElement; view = view.parent) {
      const frame = view.frameElement.getBoundingClientRect();
      x += frame.x, y += frame.y;
    }
    return { x, y };
  }

  function fill(label, text) {
    const [field] = find(label, element => isField(element) && !isButton(element) || element.isContentEditable && !element.parentElement?.isContentEditable);
    if (!field) return { obstacle: `no field is labelled "${label}".` };
    if (field.matches(":disabled, [readonly]")) return { obstacle: `"${label}" cannot be changed.` };
    if (field.matches("[type=checkbox], [type=radio], [type=file]")) return { obstacle: `"${label}" is a ${field.type} field, which takes no text.` };
    field.focus();
    if (field.isContentEditable) field.ownerDocument.getSelection().selectAllChildren(field);
    else field.select?.();
    if (text && (field.isContentEditable || /^(text|textarea|search|email|url|tel|password|number)$/.test(field.type))) return { type: true };
    const option = [...field.options ?? []].find(option => [tidy(option.text), option.value].some(name => name.toLowerCase() === text.toLowerCase()));
    if (field.options && !option) return { obstacle: `"${label}" has no choice "${text}".` };
    field[field.isContentEditable ? "textContent" : "value"] = option?.value ?? text;
    if (text && !option && !field.value) return { obstacle: `"${label}" is a ${field.type} field, and does not take "${text}". A date is written 2030-12-31.` };
    for (const kind of ["input", "change"]) field.dispatchEvent(new Event(kind, { bubbles: true }));
    return {};
  }

  return {
    shows,
    read: () => ({ url: location.href, title: document.title, text: pageText(), shows: shows(), pieces: pieces().map(([node, key]) => node[key]) }),
    cover(texts) {
      pieces().forEach(([node, key], i) => { if (i in texts) node[key] = texts[i] });
      return pageText();
    },
    prepare(step) {
      if (step.click) return click(step.click);
      if (step.fill) return fill(step.fill, step.with ?? "");
      return tidy(pageText()).toLowerCase().includes(tidy(step.wait_for).toLowerCase()) ? {} : { obstacle: `the page never showed "${step.wait_for}".` };
    },
  }[name](argument);
}
