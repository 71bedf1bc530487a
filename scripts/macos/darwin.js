// Loaded before cleat and before each test file, so that they take their paths for macOS.
Object.defineProperty(Deno, "build", { value: { ...Deno.build, os: "darwin" } });
