import { fileURLToPath } from "node:url";
import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  // Relative to index.html's <base>, which the server rewrites under a path prefix.
  base: "./",
  plugins: [react()],
  resolve: { alias: { "@": fileURLToPath(new URL("src", import.meta.url)) } },
  build: {
    reportCompressedSize: false,
    chunkSizeWarningLimit: 800,
    rolldownOptions: {
      // Libraries change seldom. In chunks of their own, they stay out of most commits of dist.
      output: {
        codeSplitting: {
          groups: [
            { name: "libraries", test: /node_modules/, tags: ["$initial"] },
            { name: "codemirror", test: /node_modules\/(@codemirror|@lezer)/ },
            { name: "widgets", test: /node_modules/ },
          ],
        },
      },
    },
  },
  server: { proxy: { "/api": process.env.ROLLCALL_SERVER ?? "http://127.0.0.1:8080" } },
});
