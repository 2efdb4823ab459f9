// Launches Chromium, loads a page and takes its picture, and prints how many milliseconds that took.
import { chromium } from "playwright-core";

const [executablePath, url] = process.argv.slice(2);
const start = performance.now();
const browser = await chromium.launch({ executablePath, args: ["--host-resolver-rules=MAP *.localhost 127.0.0.1, MAP * ~NOTFOUND"] });
const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
await page.goto(url);
await page.waitForSelector("h1");
await page.screenshot({ type: "jpeg", quality: 70 });
console.log(Math.round(performance.now() - start));
await browser.close();
