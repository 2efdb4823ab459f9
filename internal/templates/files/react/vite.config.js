import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

// With source maps, Ghosty can name the file and line of an error in the browser.
export default defineConfig({ plugins: [react()], build: { sourcemap: true } });
