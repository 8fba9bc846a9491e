import js from "@eslint/js";
import globals from "globals";

const markup = ["innerHTML", "outerHTML", "insertAdjacentHTML", "srcdoc", "href", "src"];
const network = ["fetch", "XMLHttpRequest", "WebSocket", "EventSource"];

export default [
  js.configs.recommended,
  {
    languageOptions: { globals: { ...globals.browser, messenger: "readonly" } },
    rules: {
      eqeqeq: "error",
      "prefer-const": "error",
      "no-eval": "error",
      "no-restricted-globals": ["error", ...network],
      "no-restricted-properties": [
        "error",
        ...markup.map((property) => ({ property, message: "Mail's text stays text." })),
      ],
    },
  },
];
